package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.AuditRecord.Announce;
import dev.synod.internal.audit.AuditRecord.Report;
import dev.synod.internal.audit.AuditRecord.Stuck;
import dev.synod.internal.audit.AuditState;
import dev.synod.internal.audit.Finding;
import dev.synod.internal.audit.Reports;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.replica.Standing.Following;
import dev.synod.internal.replica.Standing.Healing;
import dev.synod.internal.replica.Standing.Out;
import dev.synod.internal.replica.Standing.Rewinding;
import dev.synod.internal.replica.Standing.Stalled;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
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
  private static final long NEVER = Long.MAX_VALUE;

  final Announce announcement;
  private final ReplicaHost host;
  private final RunningMachine<?, ?, ?> machine;
  private final AuditActions replica;
  private final Explanations explain;
  private final Supplier<@Nullable Finding> digest;

  /** The commands that the log has taken back, by slot. */
  private final NavigableMap<Long, List<Stuck>> skipped = new TreeMap<>();

  private AuditState state = AuditState.INITIAL;
  private Standing standing = FOLLOWING;
  private long slot;

  /** This replica's own finding at the latest check. */
  private @Nullable Finding own;

  /** Its announcement has come back, so it has checked all that was logged before its start. */
  private boolean announced;

  private boolean hasHealed;

  /** Up to this slot it goes over the log again, and the digests that it meets are outdated. */
  private long redoThrough;

  /** A snapshot from this slot up to {@code redoThrough} holds a command that is now skipped. */
  private long spoiltFrom = NEVER;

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
    announcement =
        new Announce(host.self(), host.calls().random().getAsLong(), machine.codeVersion());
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
    return announced;
  }

  boolean isRedoing() {
    return slot < redoThrough;
  }

  /** Commands are about to be applied. Returns those of them that are skipped. */
  List<Stuck> beforeCommands(long next) {
    state = state.withCommands();
    return skipped.getOrDefault(next, List.of());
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
      leave(
          new Stalled(
              new Stuck(
                  host.self(),
                  failure.position(),
                  failure.unreadable(),
                  failure.reason(),
                  List.copyOf(failure.alsoUnreadable()),
                  first)));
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
      own = follows() && slot > redoThrough ? digest.get() : null;
      machine.forgetThrown();
    }
    if (slot > redoThrough || standing instanceof Rewinding) {
      before.skippedBy(record).ifPresent(this::skip);
      before.sourceOf(record).ifPresent(source -> repair(source, before.reports()));
    }
    // On replay a check is judged only when it is over, with all the reports that it got.
    if (isAnnounced()) {
      judge();
    }
  }

  void endSlot() {
    if (follows() && slot == redoThrough) {
      // Or each restart would go over it all again.
      replica.takeSnapshot();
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
    state = next;
    announced |= state.replicas().contains(announcement);
    if (follows() && state.version() > machine.codeVersion()) {
      stayOut(explain.tooOld(state.version()));
    }
  }

  private void upgrade(int from) {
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
   * restart: if that no longer holds, the code has changed, and another's state would not help.
   */
  private void judge() {
    Finding found = own;
    List<Report> majority = state.majority();
    if (found == null || (!majority.isEmpty() && majority.get(0).finding().matches(found))) {
      return;
    }
    long check = state.reports().check();
    List<ProcessId> agreeing = majority.stream().map(Report::voter).toList();
    if (!agreeing.isEmpty() && !agreeing.contains(host.self())) {
      takeOthersState(agreeing, explain.differs(check, agreeing));
    } else if (state
        .reports()
        .of(host.self())
        .filter(earlier -> !earlier.matches(found))
        .isPresent()) {
      stayOut(explain.rewritten(check));
    }
  }

  private void skip(Stuck command) {
    own = null;
    long from = command.position().slot();
    List<Stuck> known = skipped.computeIfAbsent(from, unused -> new ArrayList<>());
    if (known.contains(command)) {
      return;
    }
    known.add(command);
    LOG.warn("\"{}\" skips a command in slot {}: {}", host.group(), from, command.reason());
    boolean rewinding = standing instanceof Rewinding;
    if (follows()
        || rewinding
        || (standing instanceof Stalled stalled
            && !stalled.report().position().isBefore(command.position()))) {
      rewind(rewinding ? Math.min(spoiltFrom, from) : from);
    }
  }

  private void repair(ProcessId source, Reports reports) {
    boolean agrees = own != null && reports.of(source).filter(own::matches).isPresent();
    own = null;
    hasHealed = false;
    if (source.equals(host.self()) && !follows()) {
      rewind(NEVER);
    } else if (!source.equals(host.self()) && !agrees) {
      heal(List.of(source), "An operator has chosen that state.");
    }
  }

  /** The machine now holds the state of this snapshot. */
  void uponRestored(Snapshot snapshot, AuditState stored) {
    Standing before = standing;
    slot = snapshot.slot();
    own = null;
    skipped.headMap(slot, true).clear();
    boolean resumes =
        !(before instanceof Out || (before instanceof Healing healing && slot < healing.slot()));
    standing = resumes ? FOLLOWING : before;
    adopt(stored);
    if (!follows()) {
      return;
    }
    if (slot >= spoiltFrom && isRedoing()) {
      standing =
          new Healing(others(), redoThrough, "Its snapshot holds a command that was skipped.");
    } else if (!isRedoing() && !snapshot.summary().map(machine::holds).orElse(true)) {
      stayOut(explain.misread(slot));
    } else if (before instanceof Healing) {
      LOG.warn("The replica of \"{}\" has taken another's state, of slot {}", host.group(), slot);
    }
  }

  private void takeOthersState(List<ProcessId> sources, String why) {
    if (hasHealed) {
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

  private void rewind(long spoilt) {
    spoiltFrom = spoilt;
    redoThrough = slot;
    leave(new Rewinding());
    replica.tellLog(new ReplicaReport.Rewind());
  }

  private void leave(Standing next) {
    standing = next;
    own = null;
  }

  private List<ProcessId> others() {
    return state.replicas().stream()
        .map(Announce::voter)
        .filter(voter -> !voter.equals(host.self()))
        .toList();
  }
}
