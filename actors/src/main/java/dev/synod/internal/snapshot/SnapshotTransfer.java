package dev.synod.internal.snapshot;

import dev.synod.internal.Tuning;
import dev.synod.internal.replication.CatchUp;
import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a peer's snapshot in chunks that fit a frame, and serves this node's own. The receiver
 * asks for each chunk, so a transfer neither floods the link nor depends on who leads.
 */
public final class SnapshotTransfer extends AbstractBehavior<SnapshotTransfer.Input> {
  private static final int MIN_PATIENCE_TICKS = 10;
  private static final int MAX_PATIENCE_TICKS = 100;
  private static final int BYTES_WORTH_A_TICK = 1 << 20;
  private static final int UPLOAD_PATIENCE_INTERVALS = 30;
  private static final long ANY = 0;

  public sealed interface Input {}

  /** This node's newest durable snapshot. */
  public record Offer(Snapshot snapshot) implements Input {}

  /** Gets a snapshot beyond a slot, from that peer or from whoever has one. */
  public record Fetch(Optional<ProcessId> peer, long after) implements Input {}

  /**
   * Asks for bytes of the snapshot with that slot and checksum. If the peer does not have it, the
   * answer is the header of one beyond {@code after}.
   *
   * @param length 0 for a probe
   * @param ticket grows with each request, and comes back in its answer
   */
  public record AskChunk(
      ProcessId sender, long ticket, long after, long slot, int checksum, long offset, int length)
      implements Input, Message {}

  /** Some of the {@code size} bytes of a snapshot. They may be fewer than were asked for. */
  public record Chunk(
      ProcessId sender, long ticket, Snapshot header, long size, long offset, ByteString bytes)
      implements Input, Message {}

  private record Tick() implements Input {}

  private record PartStored(long download) implements Input {}

  private record Loaded(ProcessId peer, Snapshot snapshot, long offset, ByteString bytes)
      implements Input {}

  private record Gone(ProcessId peer, Snapshot snapshot) implements Input {}

  private record EndUpload(ProcessId peer) implements Input {}

  private record Wish(List<ProcessId> sources, long after) {}

  private final TimerScheduler<Input> timers;
  private final ProcessId self;
  private final Tuning tuning;
  private final Supplier<List<ProcessId>> peers;
  private final FairLossLink link;
  private final ActorRef<SnapshotKeeper.Input> keeper;
  private final Consumer<CatchUp.Transferring> catchUp;

  /** What each peer is fetching, kept even when a newer snapshot comes. */
  private final Map<ProcessId, Upload> uploads = new LinkedHashMap<>();

  private List<Snapshot> retained = List.of();
  private @Nullable Snapshot newest;
  private long have;
  private @Nullable Wish wish;
  private @Nullable Download download;
  private long lastTicket;
  private int silentTicks;
  private int patience = MIN_PATIENCE_TICKS;

  public static Behavior<Input> create(
      ProcessId self,
      Tuning tuning,
      Supplier<List<ProcessId>> peers,
      FairLossLink link,
      ActorRef<SnapshotKeeper.Input> keeper,
      Consumer<CatchUp.Transferring> catchUp) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new SnapshotTransfer(
                        context, timers, self, tuning, peers, link, keeper, catchUp)));
  }

  private SnapshotTransfer(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      ProcessId self,
      Tuning tuning,
      Supplier<List<ProcessId>> peers,
      FairLossLink link,
      ActorRef<SnapshotKeeper.Input> keeper,
      Consumer<CatchUp.Transferring> catchUp) {
    super(context);
    this.timers = timers;
    this.self = self;
    this.tuning = tuning;
    this.peers = peers;
    this.link = link;
    this.keeper = keeper;
    this.catchUp = catchUp;
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Offer.class, this::uponOffer)
        .onMessage(AskChunk.class, this::uponAskChunk)
        .onMessage(Loaded.class, this::uponLoaded)
        .onMessage(Gone.class, this::uponGone)
        .onMessage(EndUpload.class, end -> endUpload(end.peer()))
        .onMessage(Fetch.class, this::uponFetch)
        .onMessage(Chunk.class, this::uponChunk)
        .onMessage(PartStored.class, this::uponPartStored)
        .onMessage(Tick.class, this::uponTick)
        .build();
  }

  private Behavior<Input> uponOffer(Offer offer) {
    newest = offer.snapshot();
    have = Math.max(have, newest.slot());
    if (wish != null && (download == null ? have > wish.after() : have >= download.header.slot())) {
      giveUp();
    }
    return this;
  }

  private Behavior<Input> uponAskChunk(AskChunk ask) {
    ProcessId peer = ask.sender();
    Upload upload = uploads.get(peer);
    if (upload == null || !isFor(upload.snapshot, ask)) {
      Snapshot snapshot = newest;
      if (snapshot == null || snapshot.slot() <= ask.after()) {
        return this;
      }
      if (!isFor(snapshot, ask)) {
        catchUp.accept(new CatchUp.Serving(peer, snapshot.slot()));
        answer(snapshot, ask, ByteString.emptyByteString());
        return this;
      }
      upload = new Upload(snapshot, (request, bytes) -> answer(snapshot, request, bytes));
      uploads.put(peer, upload);
      retainUploads();
    }
    // Only progress prolongs an upload, so no peer holds an old snapshot for ever.
    if (upload.add(ask)) {
      catchUp.accept(new CatchUp.Serving(peer, upload.snapshot.slot()));
      timers.startSingleTimer(
          new EndUpload(peer), tuning.progressInterval().multipliedBy(UPLOAD_PATIENCE_INTERVALS));
    }
    return serve(peer, upload);
  }

  private static boolean isFor(Snapshot snapshot, AskChunk ask) {
    return snapshot.slot() == ask.slot()
        && snapshot.checksum() == ask.checksum()
        && ask.offset() >= 0
        && ask.offset() < snapshot.size();
  }

  private void answer(Snapshot snapshot, AskChunk ask, ByteString bytes) {
    ByteString some = bytes.take(tuning.maxBatchBytes());
    link.send(
        ask.sender(),
        new Chunk(self, ask.ticket(), snapshot.bare(), snapshot.size(), ask.offset(), some));
  }

  private Behavior<Input> serve(ProcessId peer, Upload upload) {
    ActorRef<Input> here = getContext().getSelf();
    Snapshot snapshot = upload.snapshot;
    upload
        .serve()
        .ifPresent(
            offset ->
                keeper.tell(
                    new SnapshotKeeper.Read(
                        snapshot,
                        offset,
                        bytes -> here.tell(new Loaded(peer, snapshot, offset, bytes)),
                        successor -> here.tell(new Gone(peer, snapshot)))));
    return this;
  }

  private Behavior<Input> uponLoaded(Loaded loaded) {
    Upload upload = uploads.get(loaded.peer());
    if (upload == null || !upload.snapshot.equals(loaded.snapshot())) {
      return this;
    }
    upload.loaded(loaded.offset(), loaded.bytes());
    return serve(loaded.peer(), upload);
  }

  private Behavior<Input> uponGone(Gone gone) {
    Upload upload = uploads.get(gone.peer());
    return upload != null && upload.snapshot.equals(gone.snapshot())
        ? endUpload(gone.peer())
        : this;
  }

  private Behavior<Input> endUpload(ProcessId peer) {
    uploads.remove(peer);
    retainUploads();
    return this;
  }

  private void retainUploads() {
    List<Snapshot> inParts =
        uploads.values().stream()
            .map(upload -> upload.snapshot)
            .filter(snapshot -> snapshot.parts().isPresent())
            .toList();
    if (!inParts.equals(retained)) {
      retained = inParts;
      keeper.tell(new SnapshotKeeper.Retain(inParts));
    }
  }

  private Behavior<Input> uponFetch(Fetch fetch) {
    if (wish == null) {
      List<ProcessId> sources = fetch.peer().map(List::of).orElseGet(peers);
      begin(new Wish(sources, Math.max(fetch.after(), have)));
    }
    return this;
  }

  private void begin(Wish wanted) {
    wish = wanted;
    silentTicks = 0;
    askForHeaders(wanted);
    timers.startTimerWithFixedDelay(new Tick(), tuning.retransmitAfter().multipliedBy(2));
  }

  private void askForHeaders(Wish wanted) {
    var ask = new AskChunk(self, ++lastTicket, wanted.after(), ANY, 0, 0, 0);
    wanted.sources().stream()
        .filter(source -> !source.equals(self))
        .forEach(source -> link.send(source, ask));
  }

  private Behavior<Input> uponChunk(Chunk chunk) {
    Wish wanted = wish;
    if (wanted == null
        || !wanted.sources().contains(chunk.sender())
        || chunk.header().slot() <= wanted.after()
        || chunk.ticket() > lastTicket) {
      return this;
    }
    if (download != null
        && (!download.source.equals(chunk.sender()) || chunk.ticket() <= download.since)) {
      return this;
    }
    if (download == null || !download.header.equals(chunk.header())) {
      download = startDownload(chunk, wanted);
    }
    download.receive(chunk);
    if (download.isComplete()) {
      complete(download);
    }
    return this;
  }

  private Download startDownload(Chunk first, Wish wanted) {
    if (download != null) {
      download.writer.abandon();
    }
    silentTicks = 0;
    ActorRef<Input> here = getContext().getSelf();
    long since = lastTicket;
    var writer =
        new SnapshotWriter(
            keeper, SnapshotWriter.partBytes(tuning), () -> here.tell(new PartStored(since)));
    ProcessId source = first.sender();
    long slot = first.header().slot();
    int checksum = first.header().checksum();
    catchUp.accept(new CatchUp.Fetching(source, slot));
    Download.Asker asker =
        (offset, length) -> {
          link.send(
              source,
              new AskChunk(self, ++lastTicket, wanted.after(), slot, checksum, offset, length));
          return lastTicket;
        };
    return new Download(first, since, writer, tuning, asker);
  }

  private void complete(Download done) {
    if (!done.isIntact()) {
      // Kept, it would take the place of a sound snapshot, and the log would be cut behind it.
      getContext()
          .getLog()
          .warn(
              "The snapshot of slot {} from voter {} fails its checksum, and is fetched again",
              done.header.slot(),
              done.source);
      giveUp();
      return;
    }
    have = Math.max(have, done.header.slot());
    done.writer.commit(done.header);
    patience = MIN_PATIENCE_TICKS;
    endWish();
  }

  private Behavior<Input> uponPartStored(PartStored stored) {
    if (download != null && download.since == stored.download()) {
      download.writer.partStored();
      download.askForMore();
    }
    return this;
  }

  /**
   * A source that stays silent is given up, and the need for a snapshot will start another fetch.
   * The wait is longer the more would be lost, and after a source that may only have been slow.
   */
  private Behavior<Input> uponTick(Tick tick) {
    if (wish == null) {
      return this;
    }
    if (download == null) {
      if (++silentTicks < MIN_PATIENCE_TICKS) {
        askForHeaders(wish);
      } else {
        giveUp();
      }
      return this;
    }
    silentTicks = download.tick() ? silentTicks + 1 : 0;
    long earned = patience + download.written() / BYTES_WORTH_A_TICK;
    if (silentTicks >= Math.min(MAX_PATIENCE_TICKS, earned)) {
      patience = Math.min(MAX_PATIENCE_TICKS, 2 * patience);
      giveUp();
    }
    return this;
  }

  private void giveUp() {
    if (download != null) {
      download.writer.abandon();
      catchUp.accept(new CatchUp.FetchFailed());
    }
    endWish();
  }

  private void endWish() {
    wish = null;
    download = null;
    timers.cancel(new Tick());
  }
}
