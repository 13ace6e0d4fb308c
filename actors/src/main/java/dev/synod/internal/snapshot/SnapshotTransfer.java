package dev.synod.internal.snapshot;

import dev.synod.internal.Tuning;
import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a peer's snapshot in chunks that fit a frame, and serves this node's own. The receiver
 * asks for each burst, so a transfer neither floods the link nor depends on who leads.
 */
public final class SnapshotTransfer extends AbstractBehavior<SnapshotTransfer.Input> {
  private static final int CHUNKS_PER_BURST = 8;
  private static final int MAX_SILENT_TIMEOUTS = 10;
  private static final long ANY = 0;

  public sealed interface Input {}

  /** This node's newest durable snapshot. */
  public record Offer(Snapshot snapshot) implements Input {}

  /** Gets a snapshot beyond a slot, from that peer or from whoever has one. */
  public record Fetch(Optional<ProcessId> peer, long after) implements Input {}

  /**
   * Asks for more of the snapshot at {@code slot}, or else the start of one beyond {@code after}.
   */
  public record AskChunks(ProcessId sender, long after, long slot, int offset)
      implements Input, Message {}

  /** {@code part} holds the snapshot's bytes from {@code offset} on, out of {@code size}. */
  public record Chunk(ProcessId sender, Snapshot part, int offset, int size, boolean endsBurst)
      implements Input, Message {}

  private record Timeout(int offset, int silences) implements Input {}

  private record Unpin(ProcessId peer) implements Input {}

  /**
   * Two replicas may write one state as different bytes, so a download never changes its source.
   */
  private record Download(List<ProcessId> sources, long after, Optional<Snapshot> received) {
    int offset() {
      return received.map(part -> part.bytes().size()).orElse(0);
    }

    long slot() {
      return received.map(Snapshot::slot).orElse(ANY);
    }
  }

  private final TimerScheduler<Input> timers;
  private final ProcessId self;
  private final Tuning tuning;
  private final Supplier<List<ProcessId>> peers;
  private final FairLossLink link;
  private final ActorRef<SnapshotKeeper.Input> keeper;

  /** What each peer is fetching, kept even when a newer snapshot comes. */
  private final Map<ProcessId, Snapshot> pinned = new HashMap<>();

  private @Nullable Snapshot newest;
  private @Nullable Download download;
  private long have;

  public static Behavior<Input> create(
      ProcessId self,
      Tuning tuning,
      Supplier<List<ProcessId>> peers,
      FairLossLink link,
      ActorRef<SnapshotKeeper.Input> keeper) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new SnapshotTransfer(context, timers, self, tuning, peers, link, keeper)));
  }

  private SnapshotTransfer(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      ProcessId self,
      Tuning tuning,
      Supplier<List<ProcessId>> peers,
      FairLossLink link,
      ActorRef<SnapshotKeeper.Input> keeper) {
    super(context);
    this.timers = timers;
    this.self = self;
    this.tuning = tuning;
    this.peers = peers;
    this.link = link;
    this.keeper = keeper;
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Offer.class, this::uponOffer)
        .onMessage(AskChunks.class, this::uponAskChunks)
        .onMessage(Unpin.class, this::uponUnpin)
        .onMessage(Fetch.class, this::uponFetch)
        .onMessage(Chunk.class, this::uponChunk)
        .onMessage(Timeout.class, this::uponTimeout)
        .build();
  }

  private Behavior<Input> uponOffer(Offer offer) {
    newest = offer.snapshot();
    have = Math.max(have, newest.slot());
    if (download != null && download.received().isEmpty() && have > download.after()) {
      download = null;
    }
    return this;
  }

  private Behavior<Input> uponAskChunks(AskChunks ask) {
    Snapshot snapshot = pinned.get(ask.sender());
    if (snapshot == null || snapshot.slot() != ask.slot()) {
      snapshot = newest;
    }
    if (snapshot == null || snapshot.slot() <= ask.after()) {
      return this;
    }
    pinned.put(ask.sender(), snapshot);
    timers.startSingleTimer(new Unpin(ask.sender()), tuning.progressInterval().multipliedBy(3));
    int size = snapshot.bytes().size();
    int offset = snapshot.slot() == ask.slot() ? ask.offset() : 0;
    for (int sent = 1; sent <= CHUNKS_PER_BURST && offset < size; sent++) {
      Snapshot part =
          snapshot.withBytes(snapshot.bytes().drop(offset).take(tuning.maxBatchBytes()));
      link.send(ask.sender(), new Chunk(self, part, offset, size, sent == CHUNKS_PER_BURST));
      offset += tuning.maxBatchBytes();
    }
    return this;
  }

  private Behavior<Input> uponUnpin(Unpin unpin) {
    pinned.remove(unpin.peer());
    return this;
  }

  private Behavior<Input> uponFetch(Fetch fetch) {
    if (download == null) {
      List<ProcessId> sources = fetch.peer().map(List::of).orElseGet(peers);
      download = new Download(sources, Math.max(fetch.after(), have), Optional.empty());
      ask(download, 0);
    }
    return this;
  }

  private Behavior<Input> uponChunk(Chunk chunk) {
    if (download == null || !download.sources().contains(chunk.sender())) {
      return this;
    }
    Snapshot part = chunk.part();
    if (part.slot() == download.slot() && chunk.offset() == download.offset()) {
      part = part.withBytes(download.received().orElseThrow().bytes().concat(part.bytes()));
    } else if (chunk.offset() != 0 || part.slot() <= Math.max(download.slot(), download.after())) {
      return this;
    }
    download = new Download(List.of(chunk.sender()), download.after(), Optional.of(part));
    if (download.offset() == chunk.size()) {
      download = null;
      have = Math.max(have, part.slot());
      keeper.tell(part.withBytes(part.bytes().compact()));
    } else if (chunk.endsBurst()) {
      ask(download, 0);
    }
    return this;
  }

  /** A download that stays silent is dropped. The need for it will start another. */
  private Behavior<Input> uponTimeout(Timeout timeout) {
    if (download != null) {
      int silences = download.offset() == timeout.offset() ? timeout.silences() + 1 : 0;
      if (silences < MAX_SILENT_TIMEOUTS) {
        ask(download, silences);
      } else {
        download = null;
      }
    }
    return this;
  }

  private void ask(Download wanted, int silences) {
    var ask = new AskChunks(self, wanted.after(), wanted.slot(), wanted.offset());
    wanted.sources().stream()
        .filter(source -> !source.equals(self))
        .forEach(source -> link.send(source, ask));
    var timeout = new Timeout(wanted.offset(), silences);
    timers.startSingleTimer(Timeout.class, timeout, tuning.retransmitAfter().multipliedBy(2));
  }
}
