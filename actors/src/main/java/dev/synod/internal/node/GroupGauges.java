package dev.synod.internal.node;

import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.replica.Condition;
import dev.synod.internal.replica.Condition.Phase;
import dev.synod.internal.replica.ReplicaHost;
import dev.synod.internal.replication.LogProgress;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.ProcessId;
import dev.synod.status.GroupStatus;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one group's actors last published of themselves. It serves status and readiness alone. */
final class GroupGauges implements ReplicaHost.Gauges {
  private static final long HUNG_AFTER_NANOS = Duration.ofSeconds(3).toNanos();

  /** It is far behind if it has not reached a slot this many samples after that was decided. */
  private static final int SAMPLES_BEHIND = 5;

  /** A replica's condition, and since when it has not served, if it has served in this run. */
  private record Shown(Condition condition, OptionalLong servedUntil) {}

  /** A slot that was decided, and for how many samples this node has not reached it. */
  private record Backlog(long slot, int samples) {}

  private final Peers peers;
  private volatile Epoch epoch = Epoch.INITIAL;
  private volatile LogProgress progress = LogProgress.NONE;
  private volatile long applied;
  private volatile long bytes;
  private volatile Optional<String> snapshotProblem = Optional.empty();
  private volatile OptionalLong runningSince = OptionalLong.empty();
  private volatile Backlog backlog = new Backlog(0, 0);
  private volatile Optional<String> refusedInit = Optional.empty();
  private volatile @Nullable Consumer<CompletableFuture<Optional<Object>>> evidenceReader;
  private volatile boolean recovered;
  private volatile boolean hasCaughtUp;

  /** Absent where no user's machine runs, unless a built-in one has stopped. */
  private volatile @Nullable Shown replica;

  GroupGauges(Peers peers) {
    this.peers = peers;
  }

  @Override
  public void applied(long slot) {
    applied = slot;
  }

  @Override
  public void problem(Optional<String> latest) {
    snapshotProblem = latest;
  }

  @Override
  public void stopped(String reason) {
    changed(new Condition(Phase.STOPPED, version(), reason));
  }

  @Override
  public void running(boolean usersCode) {
    runningSince = usersCode ? OptionalLong.of(peers.now()) : OptionalLong.empty();
  }

  /** The program may go on without the machine, and a rollout must not. */
  void refused(RuntimeException init) {
    refusedInit = Optional.of("This voter does not run it, as init threw. " + init.getMessage());
  }

  @Override
  public void evidence(Consumer<CompletableFuture<Optional<Object>>> reader) {
    evidenceReader = reader;
  }

  /** Absent where no replica of a user's machine has started. */
  Optional<Consumer<CompletableFuture<Optional<Object>>>> evidenceReader() {
    return Optional.ofNullable(evidenceReader);
  }

  void changed(Condition latest) {
    Shown before = replica;
    OptionalLong servedUntil =
        before == null
            ? OptionalLong.empty()
            : before.condition().phase() == Phase.SERVING
                ? OptionalLong.of(peers.now())
                : before.servedUntil();
    replica = new Shown(latest, servedUntil);
  }

  void entered(Epoch latest) {
    epoch = latest;
  }

  void progressed(LogProgress latest) {
    progress = latest;
  }

  void measured(long snapshotAndLog) {
    bytes = snapshotAndLog;
  }

  void recovered() {
    recovered = true;
  }

  void caughtUp() {
    hasCaughtUp = true;
  }

  /** The group's actors have stopped, or are about to start. */
  void reset(boolean expectsReplica) {
    progress = LogProgress.NONE;
    applied = 0;
    runningSince = OptionalLong.empty();
    recovered = false;
    hasCaughtUp = false;
    replica = expectsReplica ? new Shown(Condition.STARTING, OptionalLong.empty()) : null;
  }

  /** Called once in each progress interval, by the voter. */
  void sample(boolean hasReplica) {
    LogProgress log = progress;
    Backlog last = backlog;
    backlog =
        (hasReplica ? applied : log.decided()) < last.slot()
            ? new Backlog(last.slot(), last.samples() + 1)
            : new Backlog(log.decided() + log.behind(peers.view().members()), 0);
  }

  /** Whether the log, or the replica, has yet to come up to date for the first time. */
  boolean isStarting() {
    Shown shown = replica;
    return !recovered
        || !(hasCaughtUp || peers.view().members().size() == 1)
        || (shown != null
            && shown.condition().phase() == Phase.STARTING
            && shown.servedUntil().isEmpty());
  }

  /** Why this node cannot stand in for another, in a group that has started. */
  Optional<String> trouble() {
    return stoppage()
        .or(this::hang)
        .or(
            () ->
                backlog.samples() >= SAMPLES_BEHIND
                    ? Optional.of("It is far behind, and is catching up.")
                    : Optional.empty());
  }

  /** Whether its replica stopped serving after that time. */
  boolean servedAfter(long time) {
    if (runningSince.stream().anyMatch(since -> since + HUNG_AFTER_NANOS - time > 0)
        && hang().isPresent()) {
      return true;
    }
    Shown shown = replica;
    return shown != null
        && shown.condition().phase() != Phase.SERVING
        && shown.servedUntil().stream().anyMatch(until -> until - time > 0);
  }

  private Optional<String> stoppage() {
    Shown shown = replica;
    if (shown == null) {
      return refusedInit;
    }
    return shown.condition().phase() == Phase.STOPPED
        ? Optional.of("The replica has stopped. " + shown.condition().reason())
        : Optional.empty();
  }

  Optional<String> hang() {
    OptionalLong since = runningSince;
    return since.isPresent() && peers.now() - since.getAsLong() > HUNG_AFTER_NANOS
        ? Optional.of(
            "The machine's apply or query has not returned for over 3 s, after slot %d. A thread dump shows where it is."
                .formatted(applied))
        : Optional.empty();
  }

  /** Ω's choice, once this group has entered an epoch that it leads. */
  Optional<String> leader() {
    ProcessId trusted = peers.leader();
    boolean inStep = !peers.view().keepsLogs() || trusted.equals(epoch.leader());
    return inStep ? trusted.nodeId() : Optional.empty();
  }

  GroupStatus status(String name, int pendingCalls, Optional<String> refusal) {
    View view = peers.view();
    long appliedSlot = applied;
    LogProgress log = progress;
    long freshSince = peers.now() - 2 * peers.settings().tuning().progressInterval().toNanos();
    var lag = new TreeMap<String, Long>();
    if (view.keepsLogs()) {
      view.members()
          .forEach(m -> lag.put(m.name(), m.equals(view.self()) ? 0 : log.lagOf(m, freshSince)));
    }
    // The replica may hear of a slot before catch-up does.
    long decided = Math.max(log.decided(), appliedSlot);
    Optional<String> problem = refusal.or(this::stoppage).or(this::hang).or(() -> snapshotProblem);
    return new GroupStatus(
        name,
        leader(),
        epoch.timestamp(),
        decided,
        appliedSlot,
        lag,
        pendingCalls,
        problem,
        version(),
        bytes);
  }

  private int version() {
    Shown shown = replica;
    return shown == null ? 0 : shown.condition().version();
  }
}
