package dev.synod.internal.replica;

import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.Delivery.AskConsumed;
import dev.synod.internal.log.Delivery.Await;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Evaluate;
import dev.synod.internal.log.Delivery.Replayed;
import dev.synod.internal.log.Delivery.Restore;
import dev.synod.internal.log.Delivery.TakeSnapshot;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.paxos.Configuration;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's copy of a machine. It has a thread of its own, because it runs the user's code. */
public final class Replica {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final Duration SNAPSHOT_RETRY = Duration.ofSeconds(10);

  private final ActorContext<Delivery> context;
  private final ReplicaHost host;
  private final ActorRef<ReplicaReport> log;
  private final ActorRef<SnapshotKeeper.Input> keeper;
  private final RunningMachine<?, ?, ?> machine;
  private final Applier applier;

  private Configuration configuration = new Configuration(0, List.of());
  private long applied;
  private boolean replayed;

  public static Behavior<Delivery> create(
      HostedMachine<?, ?, ?> machine,
      ReplicaHost host,
      ActorRef<ReplicaReport> log,
      ActorRef<SnapshotKeeper.Input> keeper) {
    return Behaviors.setup(context -> new Replica(context, machine, host, log, keeper).running());
  }

  private Replica(
      ActorContext<Delivery> context,
      HostedMachine<?, ?, ?> hosted,
      ReplicaHost host,
      ActorRef<ReplicaReport> log,
      ActorRef<SnapshotKeeper.Input> keeper) {
    this.context = context;
    this.host = host;
    this.log = log;
    this.keeper = keeper;
    machine = new RunningMachine<>(hosted, host.codec());
    applier = new Applier(host, machine);
    host.gauges().problem(Optional.empty());
  }

  private Behavior<Delivery> running() {
    return Behaviors.receive(Delivery.class)
        .onMessage(Deliver.class, deliver -> advance(deliver.slot(), () -> apply(deliver)))
        .onMessage(Await.class, await -> run(() -> applier.uponAwait(await)))
        .onMessage(Evaluate.class, evaluate -> run(() -> applier.uponEvaluate(evaluate)))
        .onMessage(AskConsumed.class, this::uponAskConsumed)
        .onMessage(TakeSnapshot.class, this::uponTakeSnapshot)
        .onMessage(Restore.class, r -> advance(r.snapshot().slot(), () -> restore(r.snapshot())))
        .onMessage(Replayed.class, done -> advance(applied, () -> replayed = true))
        .build();
  }

  /** A replica that cannot take a step stops for good. The voter goes on without it. */
  private Behavior<Delivery> advance(long slot, Runnable step) {
    try {
      step.run();
    } catch (OutOfMemoryError fatal) {
      throw fatal;
    } catch (RuntimeException | Error e) {
      String reason = "It cannot apply slot %d: %s".formatted(slot, e);
      LOG.error("The replica of \"{}\" has stopped. {}", host.group(), reason, e);
      host.gauges().problem(Optional.of("The replica has stopped. " + reason));
      log.tell(new ReplicaReport.Detach(reason));
      return Behaviors.ignore();
    }
    applied = slot;
    host.gauges().applied(slot);
    if (replayed) {
      machine.publish();
    }
    return Behaviors.same();
  }

  private void apply(Deliver deliver) {
    configuration = configuration.after(deliver.value());
    applier.apply(deliver);
  }

  private Behavior<Delivery> run(Runnable step) {
    step.run();
    return Behaviors.same();
  }

  private Behavior<Delivery> uponAskConsumed(AskConsumed receipt) {
    log.tell(new ReplicaReport.Consumed(receipt.bytes()));
    return Behaviors.same();
  }

  private Behavior<Delivery> uponTakeSnapshot(TakeSnapshot request) {
    try {
      MachineImage image = applier.image(machine.save());
      keeper.tell(new Snapshot(applied, configuration, host.codec().encode(image)));
      host.gauges().problem(Optional.empty());
    } catch (Codec.Failure e) {
      LOG.error("Cannot snapshot \"{}\", so its log will fill up", host.group(), e);
      host.gauges().problem(Optional.of("Cannot take a snapshot. " + e.getMessage()));
      context.scheduleOnce(SNAPSHOT_RETRY, log, new ReplicaReport.SnapshotFailed());
    }
    return Behaviors.same();
  }

  private void restore(Snapshot snapshot) {
    configuration = snapshot.configuration();
    if (snapshot.slot() > 0) {
      var image = (MachineImage) host.codec().decode(snapshot.image());
      machine.restore(image.state());
      applier.restore(image);
    }
  }
}
