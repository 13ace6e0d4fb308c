package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord.Stuck;
import dev.synod.internal.audit.Reports;
import dev.synod.internal.protocol.Reasons;
import dev.synod.paxos.ProcessId;
import java.util.List;

/** What an operator is told when a replica does not serve. */
final class Explanations {
  private final String machine;
  private final int codeVersion;

  Explanations(String group, int codeVersion) {
    // An operator will paste it into a shell.
    machine = group.matches("\\w[\\w.-]*") ? group : "-- '" + group.replace("'", "'\\''") + "'";
    this.codeVersion = codeVersion;
  }

  /** {@code silent} are the other replicas that have not said whether they can take the command. */
  String stuck(Stuck report, boolean appliedElsewhere, List<ProcessId> silent) {
    long slot = report.position().slot();
    String cause =
        (report.unreadable()
                ? "It cannot read a command in slot %d: %s. "
                : "A command in slot %d made apply throw %s. ")
            .formatted(slot, clause(report.reason()));
    if (appliedElsewhere) {
      return cause
          + "That command has been applied before, so it cannot be skipped. Deploy code that can take it.";
    }
    String firstRemedy =
        silent.isEmpty()
            ? "If one cannot say so,"
            : "It waits for %s: start any that is down. If that does not help,".formatted(silent);
    return cause
        + "It is skipped once all replicas have failed at their first try. %s deploy code that can take it, or, if no caller was answered, run: synod machines skip --slot %d --command %d %s"
            .formatted(firstRemedy, slot, report.position().command(), machine);
  }

  String rewritten(long slot, int inForce) {
    String remedy =
        codeVersion > inForce
            ? "Raising version() to %d is not enough: keep the old behaviour for the old version, %d."
                .formatted(codeVersion, inForce)
            : "To change what a machine does, raise its version() and keep the old behaviour for the old version.";
    return "This code arrives at another state at slot %d than the code that ran here before. Deploy that code again. %s"
        .formatted(slot, remedy);
  }

  String inDoubt(ProcessId self) {
    return "The machine's classes have changed and its version has not, and the old code stopped before it had checked its last commands. So nothing shows that this code replays them as callers were told. Any voter that runs the old code checks them: start one, or wait for it. If there is none, and the change leaves what apply does as it was, run this for any one voter: synod machines repair --source %s %s"
        .formatted(self, machine);
  }

  String misread(long slot) {
    return "This code reads the snapshot of slot %d as another state than was stored. Deploy the old code again. To rename a field or a class, keep its old name readable and raise version()."
        .formatted(slot);
  }

  String differs(long slot, List<ProcessId> others) {
    return "Its state at slot %d differs from that of %s.".formatted(slot, others);
  }

  String replayDiffers(String difference, ProcessId source) {
    return "%s It replayed commands as it started, so its code is most likely not theirs. Deploy their code, or raise version() and keep the old behaviour for the old version. If the code is the same, run: synod machines repair --source %s %s"
        .formatted(difference, source, machine);
  }

  String writtenByNewer(long slot, int version) {
    return "The snapshot of slot %d is from version %d of the machine, and this code reads it as another state."
        .formatted(slot, version);
  }

  String missedUpgrade(int version) {
    return "This code has version %d, and cannot repeat the upgrade to version %d, which must run once."
        .formatted(codeVersion, version);
  }

  String failedAlone(Stuck report) {
    return "A command in slot %d, which has been applied before, made apply throw %s."
        .formatted(report.position().slot(), clause(report.reason()));
  }

  String healing(Standing.Healing healing) {
    return "%s It waits for the state of %s. Start any of them that is down. If none of them can run the machine, deploy code that can."
        .formatted(healing.why(), healing.sources());
  }

  String differsAgain(String difference, ProcessId source) {
    return "%s It has taken the others' state once already, so apply is not deterministic or its code is not theirs. Fix that and restart this node, or run: synod machines repair --source %s %s"
        .formatted(difference, source, machine);
  }

  String disputed(Reports reports) {
    return "The replicas' states at slot %d differ, and no majority agrees: %s. If no other replica can settle it, choose one and run: synod machines repair --source ID %s"
        .formatted(reports.check(), reports.sides(), machine);
  }

  String tooOld(int inForce) {
    return "Version %d of the machine is in force, and this node has version %d. Deploy version %1$d or later."
        .formatted(inForce, codeVersion);
  }

  String upgradeFailed(int from, Throwable cause) {
    return "upgrade from version %d threw %s. Deploy code in which it works."
        .formatted(from, clause(Reasons.describe(cause)));
  }

  /** The sentence that quotes a reason brings its own full stop. */
  private static String clause(String reason) {
    return reason.endsWith(".") ? reason.substring(0, reason.length() - 1) : reason;
  }
}
