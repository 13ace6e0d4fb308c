package dev.synod.internal.log;

import dev.synod.internal.MissingDataException;
import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replication.ReadIndexMessage.AskReadIndex;
import dev.synod.internal.replication.Replicator;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.Indication;
import dev.synod.paxos.Indication.Chosen;
import dev.synod.paxos.Indication.Decide;
import dev.synod.paxos.Indication.NewLeader;
import dev.synod.paxos.Indication.Recovered;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import dev.synod.paxos.ProcessId;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Turns consensus on slots into a log. Batches go down through the {@link Sequencer}, and decided
 * slots up through the {@link ReplicaFeed}, until {@link Compaction} drops them.
 */
public final class OrderedLog {
  public sealed interface Input
      permits Submitted,
          Append,
          Forward,
          ReadIndexFound,
          Indicated,
          Leading,
          ChangeTo,
          Attach,
          Leave,
          Export,
          ReplicaReport,
          Stored,
          MakeRoom,
          Hold,
          Recount {}

  /** A caller's batch. */
  public record Submitted(Submit submit) implements Input {}

  /** A batch that no caller waits for. */
  public record Append(Batch batch) implements Input {}

  /** Those queries may be answered once this slot is delivered. */
  public record ReadIndexFound(Batch.Id queries, long slot) implements Input {}

  public record Indicated(Indication indication) implements Input {}

  /** This process has read a majority in that epoch, and may propose from {@code nextSlot} on. */
  public record Leading(long ets, long nextSlot) implements Input {}

  /** The voters are to change: whoever leads proposes the stop marker. */
  public record ChangeTo(Configuration next) implements Input {}

  public record Attach(ActorRef<Delivery> replica) implements Input {}

  /** See {@link Delivery.Leaving}. */
  public record Leave(CompletableFuture<Done> checked) implements Input {}

  /**
   * A backup asks, and repeats, until it has a snapshot or cancels the result.
   *
   * @param withMajority false to make do with the slots that this process knows
   */
  public record Export(Batch.Id id, boolean withMajority, CompletableFuture<Snapshot> result)
      implements Input {}

  /** The newest snapshot in stable storage. */
  public record Stored(Snapshot snapshot) implements Input {}

  /** The node's logs together hold too much, and this one is to be cut early. */
  record MakeRoom() implements Input {}

  /** Whether they hold so much that this one is to take no more commands. */
  record Hold(boolean held) implements Input {}

  private record Recount() implements Input {}

  /**
   * Those whom the log tells.
   *
   * @param answers sends an answer to a caller's address
   * @param recovered is told once, when both the slots and the snapshot have been read from disk
   * @param serving is told when callers that were declined should try again
   * @param clock the time to stamp on a slot
   * @param size is told the bytes of the snapshot and the slots after it
   */
  public record Neighbours(
      FairLossLink link,
      ActorRef<LoggedLeaderDrivenConsensus.Input> consensus,
      ActorRef<LoggedEpochConsensus.Input> epochConsensus,
      ActorRef<Replicator.Input> replicator,
      ActorRef<SnapshotTransfer.Input> transfer,
      ActorRef<LogBudget.Usage> budget,
      BiConsumer<String, Answer> answers,
      Runnable recovered,
      Runnable serving,
      LongSupplier clock,
      LongConsumer size) {}

  private final TimerScheduler<Input> timers;
  private final ProcessId self;
  private final Tuning tuning;
  private final boolean deliversOnDecide;
  private final Neighbours neighbours;
  private final Tail tail = new Tail();
  private final Exports exports = new Exports();
  private final Sequencer sequencer;
  private final Compaction compaction;

  private @Nullable Recovered recovery;
  private boolean recovered;
  private long decided;
  private long replayThrough = Long.MAX_VALUE;
  private @Nullable ReplicaFeed replica;

  /** Why the replica, if there is one, answers no caller. */
  private Optional<String> withdrawn = Optional.empty();

  private Optional<String> snapshotFailure = Optional.empty();
  private boolean held;

  /** The replica starts over from the first snapshot of this slot or later. */
  private long rewindFrom = Long.MAX_VALUE;

  /** It delivers a slot once it is chosen or, if {@code deliversOnDecide}, once it is logged. */
  public static Behavior<Input> create(
      ProcessId self, Tuning tuning, boolean deliversOnDecide, Neighbours neighbours) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new OrderedLog(
                            context.getSelf(), timers, self, tuning, deliversOnDecide, neighbours)
                        .behavior()));
  }

  private OrderedLog(
      ActorRef<Input> mailbox,
      TimerScheduler<Input> timers,
      ProcessId self,
      Tuning tuning,
      boolean deliversOnDecide,
      Neighbours neighbours) {
    this.timers = timers;
    this.self = self;
    this.tuning = tuning;
    this.deliversOnDecide = deliversOnDecide;
    this.neighbours = neighbours;
    sequencer = new Sequencer(self, tuning, neighbours);
    compaction = new Compaction(mailbox, tail, tuning, neighbours);
  }

  private Behavior<Input> behavior() {
    return Behaviors.receive(Input.class)
        .onMessage(Indicated.class, indicated -> uponIndication(indicated.indication()))
        .onMessage(Submitted.class, submitted -> run(() -> uponSubmit(submitted.submit())))
        .onMessage(Forward.class, this::uponForward)
        .onMessage(Append.class, append -> run(() -> sequencer.append(append.batch())))
        .onMessage(Leading.class, l -> run(() -> sequencer.uponLeading(l.ets(), l.nextSlot())))
        .onMessage(ChangeTo.class, change -> run(() -> sequencer.uponChangeTo(change.next())))
        .onMessage(ReadIndexFound.class, this::uponReadIndex)
        .onMessage(Attach.class, this::uponAttach)
        .onMessage(Export.class, this::uponExport)
        .onMessage(Leave.class, this::uponLeave)
        .onMessage(ReplicaReport.class, this::uponReport)
        .onMessage(Stored.class, this::uponStored)
        .onMessage(MakeRoom.class, this::uponMakeRoom)
        .onMessage(Hold.class, this::uponHold)
        .onMessage(Recount.class, recount -> deliver())
        .onSignal(PostStop.class, stop -> run(() -> compaction.report(0, 0)))
        .build();
  }

  private void uponSubmit(Submit submit) {
    Batch batch = submit.batch();
    ReplicaFeed feed = serving();
    if (batch.isControl()) {
      sequencer.append(batch);
    } else if (feed == null) {
      decline(
          submit,
          withdrawn
              .map(why -> "does not serve the machine. " + why)
              .orElse("has not initialised the machine"));
    } else if (!feed.hasRoom()) {
      return; // Back-pressure: the caller sends it again.
    } else if (batch.isFetch()) {
      // It asks for more of an answer that was given, so it needs no read index.
      feed.send(new Delivery.Evaluate(batch, submit.replyTo()));
    } else if (batch.holdsQueries()) {
      feed.queries().add(submit, held ? tuning.maxBatchBytes() : tuning.windowBytes());
      neighbours.link().send(sequencer.leader(), new AskReadIndex(self, batch.id()));
    } else if (!held && !compaction.isFull()) {
      feed.await(submit);
      sequencer.append(batch);
    } else {
      snapshotFailure.ifPresent(
          why -> decline(submit, "has a full log, since it cannot take a snapshot. " + why));
    }
    review();
  }

  private void decline(Submit submit, String why) {
    var declined = new Answer.Declined(self, submit.batch().caller(), "voter " + self + " " + why);
    neighbours.answers().accept(submit.replyTo(), declined);
  }

  private Behavior<Input> uponForward(Forward forward) {
    if (!held || sequencer.waitingBytes() < tuning.maxBatchBytes()) {
      sequencer.enqueue(forward.batch(), true);
    }
    return run(this::review);
  }

  private Behavior<Input> uponIndication(Indication indication) {
    if (indication instanceof Chosen chosen) {
      tail.add(chosen.slot(), chosen.value());
      sequencer.chosenThrough(chosen.slot());
      if (recovered) {
        compaction.borrowIfLong(serving());
      }
      return deliver();
    }
    if (indication instanceof Decide decide) {
      decided = decide.slot();
      return deliversOnDecide ? deliver() : Behaviors.same();
    }
    if (indication instanceof NewLeader news) {
      sequencer.uponNewLeader(news.epoch());
      if (replica != null && withdrawn.isPresent()) {
        replica.send(new Delivery.NewLeader());
      }
      return Behaviors.same();
    }
    recovery = (Recovered) indication;
    replayThrough = Math.max(decided, recovery.floor());
    return finishRecovery();
  }

  private Behavior<Input> uponStored(Stored stored) {
    snapshotFailure = Optional.empty();
    compaction.uponStored(stored.snapshot());
    rewindIfDue();
    sequencer.chosenThrough(stored.snapshot().slot());
    return finishRecovery();
  }

  private Behavior<Input> finishRecovery() {
    if (!recovered && recovery != null && tail.hasSnapshot()) {
      if (tail.floor() < recovery.floor()) {
        throw new MissingDataException(
            "A machine snapshot is missing: the log starts after slot %d, the snapshot ends at slot %d"
                .formatted(recovery.floor(), tail.floor()));
      }
      recovered = true;
      neighbours.recovered().run();
    }
    return deliver();
  }

  private Behavior<Input> uponReadIndex(ReadIndexFound found) {
    exports.assign(found.queries(), found.slot());
    if (replica != null) {
      replica.queries().assign(found.queries(), found.slot());
    }
    return deliver();
  }

  private Behavior<Input> uponExport(Export export) {
    if (exports.add(export)) {
      neighbours.link().send(sequencer.leader(), new AskReadIndex(self, export.id()));
    }
    return deliver();
  }

  private Behavior<Input> uponAttach(Attach attach) {
    replica = new ReplicaFeed(attach.replica(), tuning.windowBytes());
    return deliver();
  }

  private Behavior<Input> uponLeave(Leave leave) {
    ReplicaFeed feed = serving();
    return run(
        feed == null
            ? () -> leave.checked().complete(Done.done())
            : () -> feed.send(new Delivery.Leaving(leave.checked())));
  }

  private Behavior<Input> uponReport(ReplicaReport report) {
    if (report instanceof ReplicaReport.Consumed consumed && replica != null) {
      replica.consumed(consumed.bytes());
    } else if (report instanceof ReplicaReport.SnapshotFailed) {
      compaction.giveUpSnapshot();
    } else if (report instanceof ReplicaReport.CannotSnapshot failure) {
      snapshotFailure = Optional.of(failure.reason());
    } else if (report instanceof ReplicaReport.Serving) {
      withdrawn = Optional.empty();
      neighbours.serving().run();
    } else if (report instanceof ReplicaReport.Withdrawn news) {
      withdraw(news.reason());
    } else if (report instanceof ReplicaReport.Wake wake && !held && !compaction.isFull()) {
      sequencer.append(wake.batch());
    } else if (report instanceof ReplicaReport.Rewind) {
      tail.rewind();
    } else if (report instanceof ReplicaReport.TakeFrom take) {
      rewindFrom = take.slot();
      rewindIfDue();
      if (tail.floor() < take.slot()) {
        neighbours
            .transfer()
            .tell(new SnapshotTransfer.Fetch(Optional.of(take.peer()), take.slot() - 1));
      }
    } else if (report instanceof ReplicaReport.Detach detach) {
      withdraw(detach.reason());
      replica = null;
      compaction.giveUpSnapshot();
    }
    return deliver();
  }

  private void withdraw(String reason) {
    withdrawn = Optional.of(reason);
    if (replica != null) {
      replica.queries().clear();
    }
  }

  private void rewindIfDue() {
    if (tail.floor() >= rewindFrom) {
      rewindFrom = Long.MAX_VALUE;
      tail.rewind();
    }
  }

  private Behavior<Input> uponHold(Hold hold) {
    held = hold.held();
    return held ? uponMakeRoom(new MakeRoom()) : Behaviors.same();
  }

  private Behavior<Input> uponMakeRoom(MakeRoom request) {
    compaction.makeRoom(serving());
    if (serving() == null) {
      // No peer may have a snapshot yet, and an idle log would never be counted again.
      timers.startSingleTimer(new Recount(), tuning.progressInterval());
    }
    return Behaviors.same();
  }

  private Behavior<Input> deliver() {
    if (!recovered) {
      return Behaviors.same();
    }
    neighbours.size().accept(tail.snapshotBytes() + tail.bytes());
    if (replica != null) {
      replica.deliver(tail, deliversOnDecide ? decided : Long.MAX_VALUE);
      if (tail.delivered() >= replayThrough) {
        replayThrough = Long.MAX_VALUE;
        replica.send(new Delivery.Replayed());
      }
      replica.releaseQueries(tail.delivered());
    }
    exports.review(tail, replica);
    return run(this::review);
  }

  private void review() {
    if (recovered) {
      compaction.review(
          serving(), sequencer.waitingBytes() + (replica == null ? 0 : replica.queries().bytes()));
    }
  }

  private @Nullable ReplicaFeed serving() {
    return withdrawn.isEmpty() ? replica : null;
  }

  private static Behavior<Input> run(Runnable step) {
    step.run();
    return Behaviors.same();
  }
}
