package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.AuditRecord.AskSnapshot;
import dev.synod.internal.audit.AuditRecord.Check;
import dev.synod.internal.audit.AuditRecord.Order;
import dev.synod.internal.audit.AuditRecord.Passed;
import dev.synod.internal.audit.AuditRecord.Report;
import dev.synod.internal.audit.AuditState;
import dev.synod.internal.audit.Finding;
import dev.synod.internal.audit.Ruling;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.replica.Condition.Phase;
import dev.synod.internal.replica.Standing.Healing;
import dev.synod.internal.replica.Standing.Out;
import dev.synod.internal.replica.Standing.Rewinding;
import dev.synod.internal.replica.Standing.Stalled;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The audit of one replica of a user's machine. It puts this replica's word into the log, paces the
 * checks, and publishes what the {@link Verdicts} come to.
 */
final class Auditor implements Audit {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final Duration TICK = Duration.ofMillis(250);

  /** A check stays open this long for the reports that a majority lacks. */
  private static final long PATIENCE_NANOS = Duration.ofSeconds(8).toNanos();

  /** A replica that has started waits this long for a majority to bear out its replay. */
  private static final long START_PATIENCE_NANOS = Duration.ofSeconds(2).toNanos();

  /** A restart repeats every digest since the last snapshot. Past both of these, one is taken. */
  private static final long MOST_DIGEST_NANOS = Duration.ofSeconds(1).toNanos();

  private static final int MOST_DIGESTS = 20;

  /** A source whose snapshot has failed is asked again after a minute. */
  private static final int TICKS_BETWEEN_ASKS = 240;

  private record Leaving(long lastCommands, CompletableFuture<Done> checked) {}

  private final ReplicaHost host;
  private final AuditHost node;
  private final RunningMachine<?, ?, ?> machine;
  private final AuditActions replica;
  private final Explanations explain;
  private final Verdicts verdicts;
  private final Pace digests;
  private final Pace readBacks;

  /** What has been offered to the log since the last tick. */
  private final Set<AuditRecord> offered = new HashSet<>();

  /** The requests for a snapshot that the log holds. Nothing cuts it while no replica runs. */
  private final Set<AuditRecord> asked = new HashSet<>();

  private Configuration voters = new Configuration(0, List.of());
  private Condition condition = Condition.STARTING;
  private boolean unsettled = true;
  private boolean quiet;
  private long ticksHealing;
  private long slot;
  private long lastSnapshot;
  private int digestsSinceSnapshot;
  private long lastCommands;
  private boolean replayJudged;
  private boolean outOfPatience;
  private @Nullable Leaving leaving;

  Auditor(ReplicaHost host, AuditHost node, RunningMachine<?, ?, ?> machine, AuditActions replica) {
    this.host = host;
    this.node = node;
    this.machine = machine;
    this.replica = replica;
    explain = new Explanations(host.group(), machine.codeVersion());
    verdicts = new Verdicts(host, machine, replica, explain, this::digest);
    digests = new Pace(host.calls().clock());
    readBacks = new Pace(host.calls().clock());
  }

  @Override
  public AuditState state() {
    return verdicts.state();
  }

  @Override
  public boolean follows() {
    return verdicts.follows();
  }

  @Override
  public boolean isRewinding() {
    return verdicts.standing() instanceof Rewinding;
  }

  /** Before it skips a command, the log hears from every replica that it lists, and no other. */
  @Override
  public boolean mayAnswer() {
    return follows()
        && verdicts.isAnnounced()
        && (verdicts.isRedoing() || state().runs(host.self()));
  }

  @Override
  public boolean isServing() {
    return condition.phase() == Phase.SERVING;
  }

  /** Only a state that has passed the checks of its replay may take the log's place. */
  @Override
  public boolean maySnapshot() {
    return follows()
        && verdicts.isAnnounced()
        && !verdicts.isRedoing()
        && verdicts.uncheckedThrough() == 0;
  }

  @Override
  public void beforeCommands(long next) {
    List<AuditRecord.Stuck> skipped = verdicts.beforeCommands(next);
    lastCommands = next;
    machine.prepare(state().version(), skipped);
    noteChange();
  }

  @Override
  public void uponFailure(RunningMachine.Failure failure) {
    verdicts.uponFailure(failure, node.lastSlotAtStart().getAsLong());
    unsettled = true;
  }

  @Override
  public void uponSlot(long next, List<AuditRecord> records, Configuration latest) {
    unsettled |= !records.isEmpty() || verdicts.isRedoing();
    slot = next;
    verdicts.reach(next);
    int version = state().version();
    if (latest.number() != voters.number()) {
      voters = latest;
      verdicts.uponNewVoters(latest);
      unsettled = true;
    }
    for (AuditRecord record : records) {
      answer(record);
      verdicts.read(record, voters);
    }
    verdicts.endSlot();
    if (version > 0 && state().version() > version) {
      noteChange();
    }
  }

  private void answer(AuditRecord record) {
    if (record instanceof Order order && verdicts.isAnnounced() && !verdicts.isRedoing()) {
      node.rulings()
          .accept(
              order.replyTo(), new Ruling(host.self(), order.request(), state().refusalOf(order)));
    }
    if (record instanceof AskSnapshot && verdicts.standing() instanceof Healing) {
      asked.add(record);
    }
    if (record instanceof AskSnapshot ask
        && ask.source().equals(host.self())
        && lastSnapshot < ask.slot()) {
      replica.takeSnapshot();
    }
  }

  @Override
  public void uponRestored(Snapshot snapshot, AuditState stored) {
    voters = snapshot.configuration();
    slot = snapshot.slot();
    lastSnapshot = slot;
    verdicts.uponRestored(snapshot, stored);
    unsettled = true;
    if (slot > 0) {
      // It may have been taken between a difference and the check that would have found it.
      digests.noteChange();
    }
  }

  @Override
  public void uponSnapshot() {
    lastSnapshot = slot;
    digestsSinceSnapshot = 0;
    readBacks.noteChecked();
  }

  @Override
  public void uponSnapshotFailed() {
    lastSnapshot = 0;
  }

  /** Otherwise new code would replay the last commands with nothing to be checked against. */
  @Override
  public void uponLeaving(CompletableFuture<Done> checked) {
    leaving = new Leaving(lastCommands, checked);
    unsettled = true;
  }

  @Override
  public void uponNewLeader() {
    offered.clear();
    unsettled = true;
  }

  @Override
  public void uponTick() {
    offered.clear();
    ticksHealing = verdicts.standing() instanceof Healing ? ticksHealing + 1 : 0;
    if (ticksHealing % TICKS_BETWEEN_ASKS == 0) {
      asked.clear();
    }
    if (maySnapshot() && readBacks.isDue(quiet)) {
      readBacks.check(
          () -> {
            if (!replica.checkReadsBack()) {
              readBacks.noteChange();
            }
          });
    }
    boolean lastIsOver =
        state().reports().check() == 0
            || !state().majority().isEmpty()
            || digests.sinceLast() > PATIENCE_NANOS;
    if (condition.phase() == Phase.SERVING && digests.isDue(quiet) && lastIsOver) {
      offer(new Check(state().reports().check(), false));
    }
    if (isUnchecked()
        && state().reports().check() >= verdicts.uncheckedThrough()
        && !state().isDisputed()
        && digests.sinceLast() > START_PATIENCE_NANOS) {
      verdicts.judgeWithoutMajority();
      outOfPatience = true;
    }
    quiet = true;
    unsettled = true;
  }

  @Override
  public void settle() {
    if (!unsettled) {
      return;
    }
    unsettled = false;
    if (!replayJudged) {
      // Before it announces a version that it may not be able to run.
      replayJudged = true;
      verdicts.judge();
    }
    publish();
    if (leaving != null
        && (condition.phase() != Phase.SERVING || isReported(leaving.lastCommands()))) {
      leaving.checked().complete(Done.done());
      leaving = null;
    }
    List<AuditRecord> owed = owed();
    owed.forEach(this::offer);
    if (!owed.isEmpty()
        || isUnchecked()
        || isLeftOutOfDispute()
        || (condition.phase() == Phase.SERVING
            && (digests.hasChanged() || readBacks.hasChanged()))) {
      replica.tickAfter(TICK);
    }
  }

  /**
   * What the log has yet to hold of this replica. Any of it may be lost, and is then owed again.
   */
  private List<AuditRecord> owed() {
    var owed = new ArrayList<AuditRecord>();
    Standing standing = verdicts.standing();
    Finding own = verdicts.own();
    if (standing instanceof Rewinding || (follows() && verdicts.isRedoing())) {
      return owed;
    }
    if (voters.contains(host.self())) {
      verdicts.announcement().ifPresent(owed::add);
    }
    long check = state().reports().check();
    if ((isUnchecked() && check < verdicts.uncheckedThrough())
        || (leaving != null && check < leaving.lastCommands())) {
      owed.add(new Check(check, state().isDisputed()));
    } else if (isLeftOutOfDispute() && digests.sinceLast() > START_PATIENCE_NANOS) {
      owed.add(new Check(check, true));
    }
    if (own != null
        && mayAnswer()
        && !verdicts.isInDoubt()
        && state().reports().of(host.self()).isEmpty()) {
      owed.add(new Report(host.self(), check, own, verdicts.isWitness(), verdicts.isCopy()));
    }
    if (follows() && !state().stalls().open().isEmpty()) {
      owed.add(new Passed(state().stalls().reached().slot()));
    }
    if (standing instanceof Stalled stalled
        && !state().stalls().latest().contains(stalled.report())) {
      owed.add(stalled.report());
    }
    if (standing instanceof Healing healing && !healing.sources().isEmpty()) {
      // Each has two seconds to begin. A transfer that is under way goes on.
      ProcessId source = healing.sources().get((int) (ticksHealing / 8 % healing.sources().size()));
      owed.add(new AskSnapshot(source, healing.slot()));
    }
    return owed;
  }

  private boolean isUnchecked() {
    return mayAnswer() && verdicts.uncheckedThrough() > 0;
  }

  /**
   * It has no finding for the disputed check, as after a snapshot, and may have one for the next.
   */
  private boolean isLeftOutOfDispute() {
    return mayAnswer()
        && state().isDisputed()
        && verdicts.own() == null
        && state().reports().of(host.self()).isEmpty();
  }

  private boolean isReported(long commands) {
    return commands == 0
        || (state().reports().check() >= commands && state().reports().of(host.self()).isPresent());
  }

  private void offer(AuditRecord record) {
    if (offered.add(record)) {
      if (!asked.contains(record)) {
        host.appendControl(record);
      }
      if (record instanceof AskSnapshot ask) {
        replica.tellLog(new ReplicaReport.TakeFrom(ask.source(), ask.slot()));
      }
    }
  }

  private void noteChange() {
    unsettled |= !digests.hasChanged() || !readBacks.hasChanged();
    quiet = false;
    digests.noteChange();
    readBacks.noteChange();
  }

  private @Nullable Finding digest() {
    var found = new AtomicReference<@Nullable Finding>();
    try {
      digests.check(() -> found.set(machine.finding()));
    } catch (RuntimeException | Error e) {
      LOG.warn("Cannot digest the state of \"{}\" at slot {}", host.group(), slot, e);
    }
    if (++digestsSinceSnapshot > MOST_DIGESTS
        && digestsSinceSnapshot * digests.lastEffort() > MOST_DIGEST_NANOS) {
      replica.takeSnapshot();
    }
    return found.get();
  }

  private void publish() {
    Condition latest = diagnose();
    if (latest.equals(condition)) {
      return;
    }
    if (latest.phase() == Phase.STOPPED && !latest.reason().equals(condition.reason())) {
      LOG.error("The replica of \"{}\" has stopped. {}", host.group(), latest.reason());
    }
    condition = latest;
    replica.tellLog(
        latest.phase() == Phase.SERVING
            ? new ReplicaReport.Serving()
            : new ReplicaReport.Withdrawn(latest.reason()));
    node.condition().accept(latest);
  }

  private Condition diagnose() {
    Standing standing = verdicts.standing();
    int version = state().version();
    if (standing instanceof Out out) {
      return new Condition(Phase.STOPPED, version, out.why());
    }
    if (standing instanceof Stalled stalled) {
      return new Condition(
          Phase.STOPPED,
          version,
          explain.stuck(stalled.report(), verdicts.wasTaken(stalled.report()), verdicts.silent()));
    }
    if (standing instanceof Healing healing) {
      return new Condition(Phase.STOPPED, version, explain.healing(healing));
    }
    if (outOfPatience && verdicts.isInDoubt()) {
      return new Condition(Phase.STOPPED, version, explain.inDoubt(host.self()));
    }
    if (!mayAnswer() || verdicts.isRedoing() || (isUnchecked() && !state().isDisputed())) {
      return new Condition(Phase.STARTING, version, Condition.STARTING.reason());
    }
    return state().isDisputed()
        ? new Condition(Phase.STOPPED, version, explain.disputed(state().reports()))
        : new Condition(Phase.SERVING, version, "");
  }
}
