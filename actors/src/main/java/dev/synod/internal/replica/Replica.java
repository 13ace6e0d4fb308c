package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.AuditState;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.Delivery.AskConsumed;
import dev.synod.internal.log.Delivery.Await;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Evaluate;
import dev.synod.internal.log.Delivery.NewLeader;
import dev.synod.internal.log.Delivery.Replayed;
import dev.synod.internal.log.Delivery.Restore;
import dev.synod.internal.log.Delivery.TakeSnapshot;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Reasons;
import dev.synod.internal.replication.RunningHash;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.timers.TimersDue;
import dev.synod.paxos.Configuration;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.SerializationExtension;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's copy of a machine. It has a thread of its own, because it runs the user's code. */
public final class Replica {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final Duration SNAPSHOT_RETRY = Duration.ofSeconds(10);

  /** The next step of a snapshot, a restore or the alarm. */
  private record Resume(Runnable step) {}

  private record Tick() {}

  private final ActorContext<Object> context;
  private final TimerScheduler<Object> timers;
  private final ReplicaHost host;
  private final ActorRef<ReplicaReport> log;
  private final RunningMachine<?, ?, ?> machine;
  private final Applier applier;
  private final Snapshotter snapshotter;
  private final Restorer restorer;
  private final Audit audit;

  /** What came during a snapshot or a restore. The log's window bounds it. */
  private final Queue<Object> waiting = new ArrayDeque<>();

  private @Nullable Snapshotter evidence;
  private Configuration configuration = new Configuration(0, List.of());
  private RunningHash history = RunningHash.NONE;
  private long applied;
  private boolean replayed;
  private boolean snapshotWanted;
  private boolean salvaging;
  private Optional<String> snapshotProblem = Optional.empty();

  /** What the replica is about, for the report should it fail. */
  private long attempted;

  /** {@code audited} is absent for a built-in machine. */
  public static Behavior<Delivery> create(
      HostedMachine<?, ?, ?> machine,
      ReplicaHost host,
      Optional<AuditHost> audited,
      ActorRef<ReplicaReport> log,
      ActorRef<SnapshotKeeper.Input> keeper) {
    return Behaviors.<Object>setup(
            context ->
                Behaviors.withTimers(
                    timers ->
                        new Replica(context, timers, machine, host, audited, log, keeper)
                            .running()))
        .narrow();
  }

  private Replica(
      ActorContext<Object> context,
      TimerScheduler<Object> timers,
      HostedMachine<?, ?, ?> hosted,
      ReplicaHost host,
      Optional<AuditHost> audited,
      ActorRef<ReplicaReport> log,
      ActorRef<SnapshotKeeper.Input> keeper) {
    this.context = context;
    this.timers = timers;
    this.host = host;
    this.log = log;
    machine = new RunningMachine<>(hosted, host.codec(), host.events());
    applier =
        new Applier(
            host.answeringOnlyIf(this::mayAnswer),
            machine,
            log::tell,
            (delay, step) -> timers.startSingleTimer(Resume.class, new Resume(step), delay));
    snapshotter = snapshotter(keeper);
    restorer =
        new Restorer(
            host,
            SerializationExtension.get(context.getSystem()),
            machine,
            applier,
            keeper,
            later());
    audit =
        audited
            .<Audit>map(node -> new Auditor(host, node, machine, new Actions(node, hosted)))
            .orElse(Audit.NONE);
    host.gauges().problem(Optional.empty());
  }

  private Behavior<Object> running() {
    return Behaviors.receive(Object.class)
        .onMessage(Delivery.class, delivery -> work(() -> waiting.add(delivery)))
        .onMessage(Tick.class, tick -> work(() -> waiting.add(tick)))
        .onMessage(Resume.class, resume -> work(resume.step()))
        .onMessage(Evidence.Failed.class, failed -> Behaviors.stopped())
        .onSignal(Terminated.class, ended -> Behaviors.stopped())
        .onSignal(PostStop.class, stop -> withdraw())
        .build();
  }

  /** What fails here is beyond the audit, and stops the replica for good. The voter goes on. */
  private Behavior<Object> work(Runnable step) {
    try {
      step.run();
      do {
        if (replayed && !restorer.isBusy()) {
          audit.settle();
          applier.publish(audit.isServing() && mayAnswer());
        }
      } while (!isBusy() && takeNextStep());
      return Behaviors.same();
    } catch (RuntimeException | Error e) {
      if (e instanceof OutOfMemoryError && !restorer.isBusy()) {
        throw e;
      }
      return stop(e);
    }
  }

  private boolean isBusy() {
    return snapshotter.isBusy() || restorer.isBusy() || (evidence != null && evidence.isBusy());
  }

  private boolean takeNextStep() {
    if (snapshotWanted && (audit.maySnapshot() || (salvaging && audit.follows()))) {
      snapshotWanted = false;
      audit.uponSnapshot();
      snapshotter.takeInTurn(
          applied,
          configuration,
          history,
          audit.state(),
          this::uponTaken,
          () -> snapshotWanted = true);
      return true;
    }
    Object next = waiting.poll();
    if (next != null) {
      handle(next);
    }
    return next != null;
  }

  private Behavior<Object> stop(Throwable cause) {
    String failed = restorer.isBusy() ? "restore the snapshot of" : "apply";
    String reason =
        "It cannot %s slot %d: %s".formatted(failed, attempted, Reasons.describe(cause));
    LOG.error("The replica of \"{}\" has stopped. {}", host.group(), reason, cause);
    host.gauges().stopped(reason);
    log.tell(new ReplicaReport.Detach(reason));
    return withdraw();
  }

  private Behavior<Object> withdraw() {
    snapshotter.close();
    restorer.close();
    applier.close();
    machine.effects().events().close();
    applier.release();
    return Behaviors.ignore();
  }

  private void handle(Object input) {
    if (input instanceof Deliver deliver) {
      uponDeliver(deliver);
    } else if (input instanceof Await await) {
      applier.uponAwait(await);
    } else if (input instanceof Evaluate evaluate) {
      uponEvaluate(evaluate);
    } else if (input instanceof AskConsumed ask) {
      log.tell(new ReplicaReport.Consumed(ask.bytes()));
    } else if (input instanceof Tick) {
      audit.uponTick();
    } else if (input instanceof TakeSnapshot || input instanceof Delivery.Salvage) {
      salvaging = input instanceof Delivery.Salvage;
      snapshotWanted = true;
    } else if (input instanceof Restore restore) {
      attempted = restore.snapshot().slot();
      restorer.restore(restore.snapshot(), this::uponRestored);
    } else if (input instanceof NewLeader) {
      audit.uponNewLeader();
    } else if (input instanceof Delivery.Leaving leaving) {
      audit.uponLeaving(leaving.checked());
    } else if (input instanceof Replayed) {
      replayed = true;
      reach(applied);
    } else {
      throw new IllegalArgumentException("There is no clause for " + input);
    }
  }

  private void uponDeliver(Deliver deliver) {
    // A restore may have ended on a later snapshot than the one that the log named.
    if (deliver.slot() <= applied || audit.isRewinding()) {
      return;
    }
    attempted = deliver.slot();
    configuration = configuration.after(deliver.value());
    history = history.after(deliver.slot(), deliver.value());
    List<Batch> batches = Batch.split(deliver.value().commands());
    var records = new ArrayList<AuditRecord>(0);
    boolean hasCommands = false;
    for (Batch batch : batches) {
      if (!batch.isControl()) {
        hasCommands = true;
        continue;
      }
      Object record = host.codec().decode(batch.controlRecord());
      hasCommands |= record instanceof TimersDue;
      if (record instanceof AuditRecord audited) {
        records.add(audited);
      }
    }
    if (hasCommands) {
      audit.beforeCommands(deliver.slot());
    }
    if (audit.follows()) {
      apply(deliver, batches, hasCommands);
    }
    audit.uponSlot(deliver.slot(), records, configuration);
    reach(deliver.slot());
  }

  private void apply(Deliver deliver, List<Batch> batches, boolean hasCommands) {
    machine.beginSlot(deliver.slot(), deliver.value().time());
    host.gauges().running(true);
    if (hasCommands) {
      applier.fireTimers(audit.isServing());
    }
    applier.apply(batches);
    host.gauges().running(false);
    RunningMachine.Failure failure = machine.failure();
    if (failure != null) {
      audit.uponFailure(failure);
    }
  }

  /** A caller that gets no answer asks again, and the log then tells it why. */
  private void uponEvaluate(Evaluate evaluate) {
    if (mayAnswer()) {
      host.gauges().running(true);
      applier.uponEvaluate(evaluate);
      host.gauges().running(false);
    }
  }

  private boolean mayAnswer() {
    return audit.mayAnswer() && machine.failure() == null;
  }

  private void uponTaken(Optional<String> failure) {
    salvaging = false;
    showSnapshotProblem(failure);
    if (failure.isPresent()) {
      audit.uponSnapshotFailed();
      log.tell(new ReplicaReport.CannotSnapshot(failure.get()));
      context.scheduleOnce(SNAPSHOT_RETRY, log, new ReplicaReport.SnapshotFailed());
    }
  }

  private void showSnapshotProblem(Optional<String> failure) {
    Optional<String> problem =
        failure.map(
            why -> "Cannot take a snapshot, so the log is kept until a fix is deployed. " + why);
    if (problem.isPresent() && snapshotProblem.isEmpty()) {
      LOG.error("The replica of \"{}\" has a problem. {}", host.group(), problem.get());
    }
    snapshotProblem = problem;
    host.gauges().problem(problem);
  }

  private void uponRestored(Snapshot snapshot, AuditState stored) {
    configuration = snapshot.configuration();
    history = snapshot.history().orElse(RunningHash.NONE);
    audit.uponRestored(snapshot, stored);
    reach(snapshot.slot());
  }

  private void reach(long slot) {
    applied = slot;
    if (audit.follows()) {
      host.gauges().applied(slot);
    }
    if (replayed) {
      machine.publish();
    }
  }

  private Snapshotter snapshotter(ActorRef<SnapshotKeeper.Input> keeper) {
    Serialization serialization = SerializationExtension.get(context.getSystem());
    return new Snapshotter(host, machine, applier, serialization, keeper, later());
  }

  private Executor later() {
    ActorRef<Object> self = context.getSelf();
    return step -> self.tell(new Resume(step));
  }

  private final class Actions implements AuditActions {
    private final Evidence kept;

    Actions(AuditHost node, HostedMachine<?, ?, ?> hosted) {
      kept = new Evidence(context, host, node.evidence(), hosted.machine(), later());
    }

    @Override
    public void takeSnapshot() {
      snapshotWanted = true;
    }

    @Override
    public void keepEvidence() {
      if (evidence == null) {
        evidence = snapshotter(kept.keeper());
      }
      evidence.take(
          attempted,
          configuration,
          history,
          audit.state(),
          failure -> kept.report(attempted, failure));
    }

    @Override
    public boolean checkReadsBack() {
      return snapshotter.checkReadsBack(Replica.this::showSnapshotProblem);
    }

    @Override
    public void tickAfter(Duration delay) {
      if (!timers.isTimerActive(new Tick())) {
        timers.startSingleTimer(new Tick(), delay);
      }
    }

    @Override
    public void tellLog(ReplicaReport report) {
      log.tell(report);
    }
  }
}
