package dev.synod.internal.log;

import dev.synod.internal.Tuning;
import dev.synod.internal.log.LogMessage.AskReadSlot;
import dev.synod.internal.log.LogMessage.Forward;
import dev.synod.internal.log.LogMessage.ReadSlot;
import dev.synod.internal.log.ReplicaReport.Consumed;
import dev.synod.internal.log.ReplicaReport.Detach;
import dev.synod.internal.log.ReplicaReport.SnapshotFailed;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotTransfer;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.Event;
import dev.synod.paxos.Indication;
import dev.synod.paxos.Indication.Chosen;
import dev.synod.paxos.Indication.Decide;
import dev.synod.paxos.Indication.NewLeader;
import dev.synod.paxos.Indication.Recovered;
import dev.synod.paxos.Links;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedEpochConsensus.Compact;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Turns consensus on slots into a log. Its Append is {@link Submit}, and its Deliver is {@link
 * Delivery.Deliver}. It also takes the {@link Indication}s and {@link Notice}s from below.
 */
public final class OrderedLog extends AbstractBehavior<Event> {
  /** Without a replica, the log takes a peer's snapshot once it is this many snapshots behind. */
  private static final int LIMITS_WITHOUT_REPLICA = 2;

  /** With one that cannot keep up, it does so here, and takes no more commands. */
  private static final int LIMITS_WITH_REPLICA = 4;

  public record Attach(ActorRef<Delivery> replica) implements Event {}

  /** A batch that no caller waits for. */
  public record Append(Batch batch) implements Event {}

  /** The newest snapshot in stable storage. */
  public record Stored(Snapshot snapshot) implements Event {}

  /** The node's logs together hold too much, and this one is to be cut early. */
  record MakeRoom() implements Event {}

  private record Recount() implements Event {}

  /** The voters are to change: whoever leads proposes the stop marker. */
  public record ChangeTo(Configuration next) implements Event {}

  /**
   * The log's neighbours.
   *
   * @param answers sends an answer to a caller's address
   */
  public record Neighbours(
      Links links,
      ActorRef<Propose> consensus,
      ActorRef<LoggedEpochConsensus.Input> epochConsensus,
      ActorRef<SnapshotTransfer.Input> transfer,
      BiConsumer<String, Answer> answers,
      LogBudget room) {}

  private final TimerScheduler<Event> timers;
  private final ProcessId self;
  private final Tuning tuning;
  private final boolean deliversOnDecide;
  private final Neighbours neighbours;
  private final Sequencer sequencer;
  private final ReadSlots readSlots;
  private final WaitingQueries queries;
  private final Tail tail = new Tail();

  private Epoch epoch = Epoch.INITIAL;
  private @Nullable Configuration nextConfiguration;
  private @Nullable Recovered recovered;
  private long decided;
  private long replayThrough = Long.MAX_VALUE;
  private @Nullable ReplicaFeed replica;
  private String whyNoReplica;
  private long localCaller;
  private boolean snapshotting;

  /** It delivers a slot once it is chosen or, if {@code deliversOnDecide}, once it is logged. */
  public static Behavior<Event> create(
      ProcessId self, Tuning tuning, boolean deliversOnDecide, Neighbours neighbours) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers ->
                    new OrderedLog(context, timers, self, tuning, deliversOnDecide, neighbours)));
  }

  private OrderedLog(
      ActorContext<Event> context,
      TimerScheduler<Event> timers,
      ProcessId self,
      Tuning tuning,
      boolean deliversOnDecide,
      Neighbours neighbours) {
    super(context);
    this.timers = timers;
    this.self = self;
    this.tuning = tuning;
    this.deliversOnDecide = deliversOnDecide;
    this.neighbours = neighbours;
    sequencer = new Sequencer(tuning, neighbours.consensus());
    readSlots = new ReadSlots(self, neighbours.links(), neighbours.epochConsensus().narrow());
    queries = new WaitingQueries(tuning.windowBytes());
    whyNoReplica = "voter " + self + " has not initialised the machine";
  }

  @Override
  public Receive<Event> createReceive() {
    return newReceiveBuilder()
        .onMessage(Submit.class, this::uponSubmit)
        .onMessage(Append.class, request -> run(() -> append(request.batch())))
        .onMessage(Chosen.class, this::uponChosen)
        .onMessage(Decide.class, this::uponDecide)
        .onMessage(Forward.class, forward -> run(() -> sequencer.append(forward.batch(), true)))
        .onMessage(AskReadSlot.class, ask -> run(() -> readSlots.uponAsk(ask)))
        .onMessage(Notice.Confirmed.class, done -> run(() -> readSlots.uponConfirmed(done)))
        .onMessage(ReadSlot.class, this::uponReadSlot)
        .onMessage(Consumed.class, this::uponConsumed)
        .onMessage(NewLeader.class, this::uponNewLeader)
        .onMessage(Notice.Leading.class, this::uponLeading)
        .onMessage(Notice.Behind.class, this::uponBehind)
        .onMessage(ChangeTo.class, this::uponChangeTo)
        .onMessage(Recovered.class, this::uponRecovered)
        .onMessage(Stored.class, this::uponStored)
        .onMessage(SnapshotFailed.class, this::uponSnapshotFailed)
        .onMessage(MakeRoom.class, this::uponMakeRoom)
        .onMessage(Recount.class, recount -> deliver())
        .onMessage(Attach.class, this::uponAttach)
        .onMessage(Detach.class, this::uponDetach)
        .onSignal(
            PostStop.class, stop -> run(() -> neighbours.room().report(getContext().getSelf(), 0)))
        .build();
  }

  private Behavior<Event> uponSubmit(Submit submit) {
    Batch batch = submit.batch();
    if (replica == null) {
      var declined = new Answer.Declined(self, batch.caller(), whyNoReplica);
      neighbours.answers().accept(submit.replyTo(), declined);
    } else if (!replica.hasRoom()) {
      return this; // Back-pressure: the caller sends it again.
    } else if (batch.holdsQueries()) {
      queries.add(submit);
      neighbours.links().sendOnce(epoch.leader(), new AskReadSlot(self, batch.id()));
    } else if (tail.bytes() <= LIMITS_WITH_REPLICA * snapshotLimit()) {
      await(replica, submit);
      append(batch);
    }
    return this;
  }

  /** The replica answers this node's own caller unasked, which spares its thread a wake-up. */
  private void await(ReplicaFeed feed, Submit submit) {
    boolean local = submit.replyTo().equals(Submit.LOCAL);
    if (!local || submit.resent() || submit.batch().caller() != localCaller) {
      feed.send(new Delivery.Await(submit.batch().id(), submit.replyTo()));
    }
    if (local) {
      localCaller = submit.batch().caller();
    }
  }

  private void append(Batch batch) {
    if (epoch.leader().equals(self)) {
      sequencer.append(batch, false);
    } else {
      neighbours.links().sendOnce(epoch.leader(), new Forward(self, batch));
    }
  }

  private Behavior<Event> uponChosen(Chosen chosen) {
    tail.add(chosen.slot(), chosen.value());
    sequencer.chosenThrough(chosen.slot());
    int limits = replica == null ? LIMITS_WITHOUT_REPLICA : LIMITS_WITH_REPLICA;
    if (isRecovered() && tail.bytes() > limits * snapshotLimit()) {
      borrowSnapshot();
    }
    return deliver();
  }

  private Behavior<Event> uponDecide(Decide decide) {
    decided = decide.slot();
    return deliversOnDecide ? deliver() : this;
  }

  private Behavior<Event> uponReadSlot(ReadSlot answer) {
    queries.assign(answer.queries(), answer.slot());
    return deliver();
  }

  private Behavior<Event> uponConsumed(Consumed consumed) {
    if (replica != null) {
      replica.consumed(consumed.bytes());
    }
    return deliver();
  }

  private Behavior<Event> deliver() {
    if (isRecovered()) {
      if (replica != null) {
        feed(replica);
      }
      neighbours.room().report(getContext().getSelf(), droppableBytes());
    }
    return this;
  }

  private void feed(ReplicaFeed feed) {
    while (feed.hasRoom()) {
      Delivery next = tail.next(deliversOnDecide ? decided : Long.MAX_VALUE);
      if (next == null) {
        break;
      }
      feed.send(next);
    }
    if (tail.delivered() >= replayThrough) {
      replayThrough = Long.MAX_VALUE;
      feed.send(new Delivery.Replayed());
    }
    queries.release(
        tail.delivered(),
        ready -> feed.send(new Delivery.Evaluate(ready.batch(), ready.replyTo())));
    if (droppableBytes() >= tuning.snapshotAfterBytes()) {
      takeSnapshot(feed);
    }
  }

  private Behavior<Event> uponMakeRoom(MakeRoom request) {
    if (replica == null) {
      borrowSnapshot();
      // No peer may have one yet, and an idle log would never be counted again.
      timers.startSingleTimer(new Recount(), tuning.progressInterval());
    } else if (droppableBytes() > 0) {
      takeSnapshot(replica);
    }
    return this;
  }

  private void takeSnapshot(ReplicaFeed feed) {
    snapshotting = true;
    feed.send(new Delivery.TakeSnapshot());
  }

  private void borrowSnapshot() {
    neighbours.transfer().tell(new SnapshotTransfer.Fetch(Optional.empty(), tail.floor()));
  }

  /** None below the size of the last snapshot, which keeps their cost in step with the writes. */
  private long droppableBytes() {
    long bytes = replica == null ? tail.bytes() / LIMITS_WITHOUT_REPLICA : tail.deliveredBytes();
    return snapshotting || bytes < tail.snapshotBytes() ? 0 : bytes;
  }

  private long snapshotLimit() {
    return Math.max(tuning.snapshotAfterBytes(), tail.snapshotBytes());
  }

  private Behavior<Event> uponNewLeader(NewLeader news) {
    epoch = news.epoch();
    sequencer.stopLeading();
    readSlots.stopLeading();
    if (!epoch.leader().equals(self)) {
      sequencer.dropWaiting();
    }
    return this;
  }

  private Behavior<Event> uponLeading(Notice.Leading leading) {
    if (leading.ets() == epoch.timestamp()) {
      sequencer.lead(leading.nextSlot());
      readSlots.lead();
      proposeStopMarker();
    }
    return this;
  }

  private Behavior<Event> uponChangeTo(ChangeTo change) {
    if (!change.next().equals(nextConfiguration)) {
      nextConfiguration = change.next();
      proposeStopMarker();
    }
    return this;
  }

  private void proposeStopMarker() {
    if (nextConfiguration != null && !nextConfiguration.owns(epoch.timestamp())) {
      sequencer.proposeStopMarker(nextConfiguration);
    }
  }

  private Behavior<Event> uponBehind(Notice.Behind behind) {
    var fetch = new SnapshotTransfer.Fetch(Optional.of(behind.peer()), behind.after());
    return run(() -> neighbours.transfer().tell(fetch));
  }

  private Behavior<Event> uponRecovered(Recovered recovery) {
    recovered = recovery;
    replayThrough = Math.max(decided, recovery.floor());
    checkNothingIsMissing();
    return deliver();
  }

  private Behavior<Event> uponStored(Stored stored) {
    Snapshot snapshot = stored.snapshot();
    snapshotting = false;
    tail.compact(snapshot);
    checkNothingIsMissing();
    sequencer.chosenThrough(snapshot.slot());
    neighbours.epochConsensus().tell(new Compact(snapshot.slot(), snapshot.configuration()));
    neighbours.transfer().tell(new SnapshotTransfer.Offer(snapshot));
    return deliver();
  }

  private void checkNothingIsMissing() {
    if (recovered != null && tail.hasSnapshot() && tail.floor() < recovered.floor()) {
      throw new IllegalStateException(
          "A machine snapshot is missing: the log starts after slot %d, the snapshot ends at slot %d"
              .formatted(recovered.floor(), tail.floor()));
    }
  }

  private boolean isRecovered() {
    return recovered != null && tail.hasSnapshot();
  }

  private Behavior<Event> uponSnapshotFailed(SnapshotFailed failed) {
    snapshotting = false;
    return deliver();
  }

  private Behavior<Event> uponAttach(Attach attach) {
    replica = new ReplicaFeed(attach.replica(), tuning.windowBytes());
    return deliver();
  }

  private Behavior<Event> uponDetach(Detach detach) {
    replica = null;
    whyNoReplica = "voter " + self + " has stopped applying. " + detach.reason();
    snapshotting = false;
    return deliver();
  }

  private Behavior<Event> run(Runnable step) {
    step.run();
    return this;
  }
}
