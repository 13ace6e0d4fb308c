package dev.synod.internal.node;

import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Reasons;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Gives a backup the snapshot of a group, a chunk for each request. The asker repeats requests. */
public final class BackupSource {
  private static final Duration FORGET_AFTER = Duration.ofSeconds(30);

  /** Each holds up to one part of a snapshot in memory. */
  private static final int MAX_COPIES = 4;

  public sealed interface Input {}

  /**
   * Asks for the bytes from an offset on. An offset below 0 ends the copy.
   *
   * @param copy stands for one snapshot, taken after the first request with this number
   * @param withMajority false to make do with what this voter knows to be decided
   */
  public record AskBackup(
      ProcessId sender, String replyTo, String group, long copy, long offset, boolean withMajority)
      implements Input, Message {}

  /**
   * The answer.
   *
   * @param header absent while the snapshot is being made, and in a refusal
   */
  public record BackupChunk(
      ProcessId sender,
      long copy,
      long offset,
      Optional<Snapshot> header,
      long size,
      ByteString bytes,
      Optional<String> refusal)
      implements Message, BackupFetcher.Input {}

  private record Ready(long copy, Snapshot snapshot) implements Input {}

  private record Loaded(long copy, long offset, ByteString bytes) implements Input {}

  private record End(long copy) implements Input {}

  private static final class Copy {
    final Layers layers;
    final CompletableFuture<Snapshot> export = new CompletableFuture<>();
    AskBackup latest;
    @Nullable Snapshot snapshot;
    ByteString held = ByteString.emptyByteString();
    long heldFrom;
    boolean loading;

    Copy(Layers layers, AskBackup first) {
      this.layers = layers;
      latest = first;
    }
  }

  private final ActorRef<Input> mailbox;
  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final Map<Long, Copy> copies = new HashMap<>();

  static Behavior<Input> create(NodeContext node) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var source = new BackupSource(context.getSelf(), timers, node);
                  return Behaviors.receive(Input.class)
                      .onMessage(AskBackup.class, source::uponAsk)
                      .onMessage(Ready.class, source::uponReady)
                      .onMessage(Loaded.class, source::uponLoaded)
                      .onMessage(End.class, end -> source.end(end.copy()))
                      .build();
                }));
  }

  private BackupSource(ActorRef<Input> mailbox, TimerScheduler<Input> timers, NodeContext node) {
    this.mailbox = mailbox;
    this.timers = timers;
    this.node = node;
  }

  private Behavior<Input> uponAsk(AskBackup ask) {
    if (ask.offset() < 0) {
      return end(ask.copy());
    }
    Group group = node.groups().find(ask.group());
    Layers layers = group == null ? null : group.layers();
    if (group == null || layers == null || group.machine() == null) {
      return refuse(ask, "It does not run the machine.");
    }
    Copy copy = copies.get(ask.copy());
    if (copy == null ? ask.offset() > 0 : !copy.layers.equals(layers)) {
      return refuse(ask, "It no longer has the snapshot that was being copied.");
    }
    if (copy == null) {
      if (copies.size() >= MAX_COPIES) {
        return refuse(ask, "It is serving %d other backups.".formatted(MAX_COPIES));
      }
      copy = new Copy(layers, ask);
      copies.put(ask.copy(), copy);
      var unused = copy.export.thenAccept(found -> mailbox.tell(new Ready(ask.copy(), found)));
    }
    copy.latest = ask;
    timers.startSingleTimer(new End(ask.copy()), FORGET_AFTER);
    Snapshot snapshot = copy.snapshot;
    return snapshot == null ? export(group, copy) : serve(copy, snapshot);
  }

  private Behavior<Input> export(Group group, Copy copy) {
    AskBackup ask = copy.latest;
    Optional<String> trouble = group.gauges.status(group.name, 0, Optional.empty()).problem();
    if (trouble.isPresent()) {
      return refuse(ask, Reasons.portable(trouble.get()));
    }
    if (ask.withMajority() && node.peers().leader().equals(ProcessId.NOBODY)) {
      return refuse(ask, "It knows of no leader.");
    }
    var id = new Batch.Id(ask.copy(), 1);
    copy.layers.log().tell(new OrderedLog.Export(id, ask.withMajority(), copy.export));
    answer(ask, Optional.empty(), 0, ByteString.emptyByteString(), Optional.empty());
    return Behaviors.same();
  }

  private Behavior<Input> uponReady(Ready ready) {
    Copy copy = copies.get(ready.copy());
    if (copy == null) {
      return Behaviors.same();
    }
    copy.snapshot = ready.snapshot();
    copy.held = ready.snapshot().image().bytes();
    copy.layers.keeper().tell(new SnapshotKeeper.Pin(ready.copy(), Optional.of(ready.snapshot())));
    return serve(copy, ready.snapshot());
  }

  private Behavior<Input> serve(Copy copy, Snapshot snapshot) {
    AskBackup ask = copy.latest;
    long skipped = ask.offset() - copy.heldFrom;
    if (ask.offset() >= snapshot.size() || (skipped >= 0 && skipped < copy.held.size())) {
      answer(
          ask,
          Optional.of(snapshot.withBytes(ByteString.emptyByteString())),
          snapshot.size(),
          copy.held
              .drop((int) Math.min(skipped, copy.held.size()))
              .take(node.tuning().maxCommandBytes()),
          Optional.empty());
    } else if (!copy.loading) {
      copy.loading = true;
      copy.layers
          .keeper()
          .tell(
              new SnapshotKeeper.Read(
                  snapshot,
                  ask.offset(),
                  bytes -> mailbox.tell(new Loaded(ask.copy(), ask.offset(), bytes)),
                  successor -> mailbox.tell(new End(ask.copy()))));
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponLoaded(Loaded loaded) {
    Copy copy = copies.get(loaded.copy());
    if (copy == null || copy.snapshot == null) {
      return Behaviors.same();
    }
    copy.loading = false;
    copy.heldFrom = loaded.offset();
    copy.held = loaded.bytes();
    return serve(copy, copy.snapshot);
  }

  private Behavior<Input> refuse(AskBackup ask, String reason) {
    answer(ask, Optional.empty(), 0, ByteString.emptyByteString(), Optional.of(reason));
    return end(ask.copy());
  }

  private Behavior<Input> end(long number) {
    timers.cancel(new End(number));
    Copy copy = copies.remove(number);
    if (copy != null) {
      copy.export.cancel(false);
      copy.layers.keeper().tell(new SnapshotKeeper.Pin(number, Optional.empty()));
    }
    return Behaviors.same();
  }

  private void answer(
      AskBackup ask,
      Optional<Snapshot> header,
      long size,
      ByteString bytes,
      Optional<String> refusal) {
    View view = node.peers().view();
    var chunk =
        new BackupChunk(view.self(), ask.copy(), ask.offset(), header, size, bytes, refusal);
    node.peers().send(ask.replyTo(), ask.group(), chunk);
  }
}
