package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord.Announce;
import dev.synod.internal.audit.AuditState;
import dev.synod.paxos.ProcessId;
import java.util.List;

/**
 * Whose code answered the commands that no check covers. If it was other code of the same version,
 * a replay may not be what the callers were told, and nothing in the log would show it.
 *
 * <p>The first such command decides. Code serves only once all before it is covered, so a later
 * command was answered by the same code or by none.
 */
final class Authorship {
  private enum Author {
    NO_COMMANDS,
    THIS_CODE,
    OTHER_CODE
  }

  private final ProcessId self;
  private final int version;
  private final long code;
  private Author uncovered = Author.NO_COMMANDS;
  private Author sinceCheck = Author.NO_COMMANDS;

  Authorship(ProcessId self, int version, long code) {
    this.self = self;
    this.version = version;
    this.code = code;
  }

  boolean isInDoubt() {
    return uncovered == Author.OTHER_CODE;
  }

  void beforeCommands(AuditState state) {
    // While a command is open, no replica is known to get as far as these.
    if (sinceCheck == Author.NO_COMMANDS && state.stalls().open().isEmpty()) {
      List<Announce> authors = state.listed(self).map(List::of).orElse(state.replicas());
      sinceCheck =
          !authors.isEmpty() && authors.stream().allMatch(this::isOtherCode)
              ? Author.OTHER_CODE
              : Author.THIS_CODE;
      uncovered = uncovered == Author.NO_COMMANDS ? sinceCheck : uncovered;
    }
  }

  void uponCheck() {
    sinceCheck = Author.NO_COMMANDS;
  }

  /** A report bears out this replica's finding at the latest check. None in doubt reports. */
  void uponConfirmed() {
    uncovered = sinceCheck;
  }

  /** A snapshot or an operator vouches for all commands so far. */
  void clear() {
    uncovered = Author.NO_COMMANDS;
    sinceCheck = Author.NO_COMMANDS;
  }

  /** Another version says that it differs, and promises to act as the old one did. */
  private boolean isOtherCode(Announce replica) {
    return replica.version() == version && replica.code() != code;
  }
}
