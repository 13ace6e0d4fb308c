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
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.paxos.Configuration;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.SerializationExtension;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's copy of a machine. It has a thread of its own, because it runs the user's code. */
public final class Replica {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final Duration SNAPSHOT_RETRY = Duration.ofSeconds(10);
  private static final int MACHINE_VERSION = 1;

  /** The next step of a snapshot or a restore. */
  private record Resume(Runnable step) {}

  private final ActorContext<Object> context;
  private final ReplicaHost host;
  private final ActorRef<ReplicaReport> log;
  private final RunningMachine<?, ?, ?> machine;
  private final Applier applier;
  private final Snapshotter snapshotter;
  private final Restorer restorer;

  /** What came during a snapshot or a restore. The log's window bounds it. */
  private final Queue<Delivery> waiting = new ArrayDeque<>();

  private Configuration configuration = new Configuration(0, List.of());
  private long applied;
  private boolean replayed;

  /** What the replica is about, for the report should it fail. */
  private long attempted;

  public static Behavior<Delivery> create(
      HostedMachine<?, ?, ?> machine,
      ReplicaHost host,
      ActorRef<ReplicaReport> log,
      ActorRef<SnapshotKeeper.Input> keeper) {
    return Behaviors.<Object>setup(
            context -> new Replica(context, machine, host, log, keeper).running())
        .narrow();
  }

  private Replica(
      ActorContext<Object> context,
      HostedMachine<?, ?, ?> hosted,
      ReplicaHost host,
      ActorRef<ReplicaReport> log,
      ActorRef<SnapshotKeeper.Input> keeper) {
    this.context = context;
    this.host = host;
    this.log = log;
    machine = new RunningMachine<>(hosted, host.codec());
    applier = new Applier(host, machine);
    ActorRef<Object> self = context.getSelf();
    Executor later = step -> self.tell(new Resume(step));
    Serialization serialization = SerializationExtension.get(context.getSystem());
    snapshotter = new Snapshotter(host, machine, applier, serialization, keeper, later);
    restorer = new Restorer(host.codec(), machine, applier, keeper, later);
    host.gauges().problem(Optional.empty());
  }

  private Behavior<Object> running() {
    return Behaviors.receive(Object.class)
        .onMessage(Delivery.class, delivery -> work(() -> waiting.add(delivery)))
        .onMessage(Resume.class, resume -> work(resume.step()))
        .build();
  }

  /** A replica that cannot take a step stops for good. The voter goes on without it. */
  private Behavior<Object> work(Runnable step) {
    try {
      step.run();
      while (!waiting.isEmpty() && !snapshotter.isBusy() && !restorer.isBusy()) {
        handle(waiting.remove());
      }
      return Behaviors.same();
    } catch (RuntimeException | Error e) {
      if (e instanceof OutOfMemoryError && !restorer.isBusy()) {
        throw e;
      }
      return stop(e);
    }
  }

  private Behavior<Object> stop(Throwable cause) {
    String failed = restorer.isBusy() ? "restore the snapshot of" : "apply";
    String reason = "It cannot %s slot %d: %s".formatted(failed, attempted, cause);
    LOG.error("The replica of \"{}\" has stopped. {}", host.group(), reason, cause);
    host.gauges().problem(Optional.of("The replica has stopped. " + reason));
    log.tell(new ReplicaReport.Detach(reason));
    return Behaviors.ignore();
  }

  private void handle(Delivery delivery) {
    if (delivery instanceof Deliver deliver) {
      uponDeliver(deliver);
    } else if (delivery instanceof Await await) {
      applier.uponAwait(await);
    } else if (delivery instanceof Evaluate evaluate) {
      applier.uponEvaluate(evaluate);
    } else if (delivery instanceof AskConsumed receipt) {
      log.tell(new ReplicaReport.Consumed(receipt.bytes()));
    } else if (delivery instanceof TakeSnapshot) {
      snapshotter.take(applied, configuration, MACHINE_VERSION, this::uponTaken);
    } else if (delivery instanceof Restore restore) {
      attempted = restore.snapshot().slot();
      restorer.restore(restore.snapshot(), this::uponRestored);
    } else if (delivery instanceof Replayed) {
      replayed = true;
      reach(applied);
    } else {
      throw new IllegalArgumentException("There is no clause for " + delivery);
    }
  }

  private void uponDeliver(Deliver deliver) {
    // A restore may have ended on a later snapshot than the one that the log named.
    if (deliver.slot() > applied) {
      attempted = deliver.slot();
      configuration = configuration.after(deliver.value());
      applier.apply(deliver);
      reach(deliver.slot());
    }
  }

  private void uponTaken(Optional<String> failure) {
    Optional<String> problem =
        failure.map(
            why -> "Cannot take a snapshot, so the log is kept until a fix is deployed. " + why);
    host.gauges().problem(problem);
    if (problem.isPresent()) {
      LOG.error("The replica of \"{}\" has a problem. {}", host.group(), problem.get());
      context.scheduleOnce(SNAPSHOT_RETRY, log, new ReplicaReport.SnapshotFailed());
    }
  }

  private void uponRestored(Snapshot snapshot) {
    configuration = snapshot.configuration();
    reach(snapshot.slot());
  }

  private void reach(long slot) {
    applied = slot;
    host.gauges().applied(slot);
    if (replayed) {
      machine.publish();
    }
  }
}
