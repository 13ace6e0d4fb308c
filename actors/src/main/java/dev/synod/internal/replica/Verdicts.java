package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.AuditRecord.Announce;
import dev.synod.internal.audit.AuditRecord.Report;
import dev.synod.internal.audit.AuditRecord.Stuck;
import dev.synod.internal.audit.AuditState;
import dev.synod.internal.audit.Finding;
import dev.synod.internal.audit.Reports;
import dev.synod.internal.digest.Bytecode;
import dev.synod.internal.replica.Standing.Following;
import dev.synod.internal.replica.Standing.Healing;
import dev.synod.internal.replica.Standing.Out;
import dev.synod.internal.replica.Standing.Rewinding;
import dev.synod.internal.replica.Standing.Stalled;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the audit records of a log, and draws the consequences for one replica: it goes on,
 * upgrades, starts over without a command, takes another's state, or stays out.
 */
final class Verdicts {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final Standing FOLLOWING = new Following();

  private final ReplicaHost host;
  private final RunningMachine<?, ?, ?> machine;
  private final AuditActions replica;
  private final Explanations explain;
  private final Enrolment enrolment;
  private final Supplier<@Nullable Finding> digest;

  private final Rewinds rewinds;
  private final Authorship authorship;

  private AuditState state = AuditState.INITIAL;
  private Standing standing = FOLLOWING;
  private long slot;

  /** This replica's own finding at the latest check. */
  private @Nullable Finding own;

  /** The last slot whose commands it has replayed, with code that no check has yet borne out. */
  private long uncheckedThrough;

  /** Whether its state comes from a snapshot that no check has yet borne out. */
  private boolean isCopy;

  private boolean hasRestored;
  private boolean hasHealed;

  Verdicts(
      ReplicaHost host,
      RunningMachine<?, ?, ?> machine,
      AuditActions replica,
      Explanations explain,
      Supplier<@Nullable Finding> digest) {
    this.host = host;
    this.machine = machine;
    this.replica = replica;
    this.explain = explain;
    this.digest = digest;
    long code = Bytecode.of(machine.codeClass());
    enrolment = new Enrolment(host, code);
    rewinds = new Rewinds(host.group(), replica);
    authorship = new Authorship(host.self(), machine.codeVersion(), code);
  }

  AuditState state() {
    return state;
  }

  Standing standing() {
    return standing;
  }

  @Nullable Finding own() {
    return own;
  }

  boolean follows() {
    return standing instanceof Following;
  }

  boolean isAnnounced() {
    return enrolment.isAnnounced();
  }

  /** Present while the log does not list this replica as it is. */
  Optional<Announce> announcement() {
    // One that cannot follow must not bring its version into force: the way back would be closed.
    int version =
        follows()
            ? machine.codeVersion()
            : Math.min(machine.codeVersion(), Math.max(1, state.version()));
    return enrolment.announcement(state, version);
  }

  long uncheckedThrough() {
    return uncheckedThrough;
  }

  boolean isWitness() {
    return uncheckedThrough == 0 && !isCopy;
  }

  boolean isCopy() {
    return isCopy;
  }

  boolean isRedoing() {
    return slot < rewinds.redoThrough();
  }

  /** Whether it has replayed commands that other code answered, and that no check covers. */
  boolean isInDoubt() {
    return uncheckedThrough > 0 && authorship.isInDoubt();
  }

  /** Commands are about to be applied. Returns those of them that are skipped. */
  List<Stuck> beforeCommands(long next) {
    state = state.withCommands();
    if (!isAnnounced()) {
      uncheckedThrough = next;
    }
    authorship.beforeCommands(state);
    return rewinds.skippedIn(next);
  }

  void uponFailure(RunningMachine.Failure failure, long lastSlotAtStart) {
    judge();
    if (follows()) {
      boolean first = failure.position().slot() > lastSlotAtStart && failure.neverApplied();
      LOG.warn(
          "The replica of \"{}\" cannot take a command in slot {}",
          host.group(),
          failure.position().slot(),
          failure.cause());
      var report =
          new Stuck(
              host.self(),
              enrolment.incarnation(),
              failure.position(),
              failure.unreadable(),
              failure.reason(),
              List.copyOf(failure.alsoUnreadable()),
              first);
      enrolment.claim(first ? report : null);
      leave(new Stalled(report));
    }
  }

  void reach(long next) {
    slot = next;
  }

  void uponNewVoters(Configuration voters) {
    advance(state.under(slot, voters));
  }

  void read(AuditRecord record, Configuration voters) {
    AuditState before = state;
    AuditState after = before.after(slot, record, voters);
    boolean newCheck = after.reports().check() > before.reports().check();
    if (newCheck) {
      judge();
    }
    advance(after);
    if (newCheck) {
      own = follows() && slot > rewinds.redoThrough() ? digest.get() : null;
      machine.forgetThrown();
      authorship.uponCheck();
    }
    noteAuthorship(record);
    if (slot > rewinds.redoThrough() || standing instanceof Rewinding) {
      before.skippedBy(record).ifPresent(command -> leave(rewinds.skip(command, slot, standing)));
      before.sourceOf(record).ifPresent(source -> repair(source, before.reports()));
    }
    // On replay a check is judged only when it is over, with all the reports that it got.
    if (isAnnounced()) {
      judge();
    }
  }

  private void noteAuthorship(AuditRecord record) {
    Finding found = own;
    if (record instanceof Report report
        && report.check() == state.reports().check()
        && (found == null || found.matches(report.finding()))) {
      authorship.uponConfirmed();
    } else if (record instanceof Stuck) {
      // The operator was told to deploy other code, and the old can get to no further check.
      authorship.clear();
    }
  }

  void endSlot() {
    if (follows()) {
      rewinds.uponFollowed(slot);
    }
    // An Error that others did not meet may pass, as a shortage of memory does.
    if (standing instanceof Stalled stalled
        && !stalled.report().unreadable()
        && wasTaken(stalled.report())
        && !others().isEmpty()) {
      takeOthersState(others(), explain.failedAlone(stalled.report()));
    }
  }

  boolean wasTaken(Stuck report) {
    return report.position().isBefore(state.stalls().reached());
  }

  /** The other replicas that, as they run now, have not reported the command that is open. */
  List<ProcessId> silent() {
    List<Long> reported = state.stalls().open().stream().map(Stuck::incarnation).toList();
    return state.replicas().stream()
        .filter(other -> !reported.contains(other.incarnation()))
        .map(Announce::voter)
        .filter(others()::contains)
        .toList();
  }

  private void advance(AuditState next) {
    int from = state.version();
    if (state.replicas().isEmpty()) {
      // Snapshots of format 1 hold no such hash, so replicas agree on it only from here on.
      machine.forgetThrown();
    }
    adopt(next);
    if (follows() && from > 0 && state.version() > from) {
      upgrade(from);
    }
  }

  private void adopt(AuditState next) {
    boolean anyWillDo =
        standing instanceof Healing healing && healing.sources().containsAll(others());
    state = next;
    if (anyWillDo && standing instanceof Healing healing) {
      // A replica that has joined since may be the only one that has the state.
      standing = new Healing(thenOthers(healing.sources()), healing.slot(), healing.why());
    }
    enrolment.notice(state);
    if (follows() && state.version() > machine.codeVersion()) {
      stayOut(explain.tooOld(state.version()));
    }
  }

  private void upgrade(int from) {
    if (state.version() < machine.codeVersion()) {
      // This code would convert to its own version, and later once more.
      takeOthersState(others(), explain.missedUpgrade(state.version()));
      return;
    }
    try {
      machine.upgrade(from);
    } catch (Throwable e) {
      stayOut(explain.upgradeFailed(from, e));
      return;
    }
    LOG.info("Version {} of \"{}\" is in force from slot {}", state.version(), host.group(), slot);
    // So that no later code has to replay the old version's commands.
    replica.takeSnapshot();
  }

  /**
   * Compares this replica's finding with the reports so far. Its own report may be from before a
   * restart. If that no longer holds, or its replay differs, then it is the code that has changed:
   * another's state would only hide that from a rollout.
   */
  void judge() {
    Finding found = own;
    if (found == null) {
      return;
    }
    long check = state.reports().check();
    List<Report> majority = state.majority();
    Optional<Finding> agreed = majority.stream().findFirst().map(Report::finding);
    Optional<Report> earlier = state.reports().of(host.self());
    if (agreed.filter(found::matches).isPresent()) {
      isCopy = false;
      uncheckedThrough = check >= uncheckedThrough ? 0 : uncheckedThrough;
    } else if (earlier
        .map(Report::finding)
        .filter(then -> !then.matches(found) && agreed.map(then::matches).orElse(true))
        .isPresent()) {
      stayOut(explain.rewritten(check, state.version()));
    } else if (agreed.isPresent()) {
      differsFrom(majority, earlier.filter(Report::witness).isPresent());
    }
  }

  /** No majority has reported on its replay in time, so it goes by the witnesses that have. */
  void judgeWithoutMajority() {
    Finding found = own;
    List<Report> witnesses = state.reports().witnesses();
    if (found == null
        || witnesses.isEmpty()
        || witnesses.stream().anyMatch(witness -> witness.finding().matches(found))) {
      uncheckedThrough = isInDoubt() ? uncheckedThrough : 0;
    } else {
      differsFrom(witnesses, false);
    }
  }

  private void differsFrom(List<Report> others, boolean differedBefore) {
    List<ProcessId> voters = others.stream().map(Report::voter).toList();
    String difference = explain.differs(state.reports().check(), voters);
    if (uncheckedThrough > 0 && !differedBefore) {
      stayOut(explain.replayDiffers(difference, voters.get(0)));
    } else {
      takeOthersState(voters, difference);
    }
  }

  private void repair(ProcessId source, Reports reports) {
    Finding found = own;
    boolean agrees =
        found != null
            && reports.of(source).filter(report -> report.finding().matches(found)).isPresent();
    uncheckedThrough = 0;
    isCopy = false;
    own = null;
    hasHealed = false;
    authorship.clear();
    if (source.equals(host.self()) && !follows()) {
      leave(rewinds.startOver(slot));
    } else if (!source.equals(host.self()) && !agrees) {
      // The source may be gone by now, but any replica that got past this slot has its state.
      heal(
          thenOthers(List.of(source)), "An operator has chosen the state of %s.".formatted(source));
    }
  }

  /** The machine now holds the state of this snapshot. */
  void uponRestored(Snapshot snapshot, AuditState stored) {
    Standing before = standing;
    enrolment.withdrawClaim(rewinds);
    // The first snapshot is its own, and one that heals it comes from the majority.
    isCopy |= hasRestored && snapshot.slot() > slot && !(before instanceof Healing);
    hasRestored = true;
    uncheckedThrough = snapshot.slot() >= uncheckedThrough ? 0 : uncheckedThrough;
    slot = snapshot.slot();
    own = null;
    rewinds.uponRestored(slot);
    authorship.clear();
    boolean resumes =
        !(before instanceof Out || (before instanceof Healing healing && slot < healing.slot()));
    standing = resumes ? FOLLOWING : before;
    adopt(stored);
    if (!follows()) {
      return;
    }
    if (rewinds.spoilsSnapshotOf(slot)) {
      standing =
          new Healing(
              others(), rewinds.redoThrough(), "Its snapshot holds a command that was skipped.");
    } else if (!isRedoing() && !snapshot.summary().map(machine::holds).orElse(true)) {
      uponMisread(snapshot.summary().orElseThrow().version());
    } else if (before instanceof Healing) {
      LOG.warn("The replica of \"{}\" has taken another's state, of slot {}", host.group(), slot);
    }
  }

  /**
   * Newer code may have written it before its version took effect, and old code cannot know its
   * names.
   */
  private void uponMisread(int writtenBy) {
    List<ProcessId> alike =
        state.replicas().stream()
            .filter(other -> other.version() == machine.codeVersion())
            .map(Announce::voter)
            .filter(others()::contains)
            .toList();
    if (writtenBy > machine.codeVersion() && !alike.isEmpty()) {
      leave(new Healing(alike, slot + 1, explain.writtenByNewer(slot, writtenBy)));
    } else {
      stayOut(
          writtenBy > machine.codeVersion()
              ? explain.writtenByNewer(slot, writtenBy) + " Deploy that version again."
              : explain.misread(slot));
    }
  }

  private void takeOthersState(List<ProcessId> sources, String why) {
    if (sources.isEmpty()) {
      stayOut(why);
    } else if (hasHealed) {
      stayOut(explain.differsAgain(why, sources.get(0)));
    } else {
      hasHealed = true;
      heal(sources, why);
    }
  }

  private void heal(List<ProcessId> sources, String why) {
    if (follows()) {
      replica.keepEvidence();
    }
    leave(new Healing(sources, slot, why));
  }

  private void stayOut(String why) {
    leave(new Out(why));
  }

  private void leave(Standing next) {
    standing = next;
    own = null;
  }

  private List<ProcessId> thenOthers(List<ProcessId> first) {
    return Stream.concat(first.stream(), others().stream()).distinct().toList();
  }

  private List<ProcessId> others() {
    return state.replicas().stream()
        .map(Announce::voter)
        .filter(voter -> !voter.equals(host.self()))
        .toList();
  }
}
