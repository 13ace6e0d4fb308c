package dev.synod.internal.audit;

import dev.synod.internal.Encoded;
import dev.synod.paxos.ProcessId;
import java.util.List;

/** A record in a machine's log that is for the replicas. Each is safe to lose, repeat or delay. */
public sealed interface AuditRecord extends Encoded {
  /**
   * The replica of this voter has started, and can run this version of the machine.
   *
   * @param replaces the incarnation that the log lists for the voter, or 0. A late one is void.
   * @param code a hash of the machine's class files
   */
  record Announce(ProcessId voter, long incarnation, int version, long replaces, long code)
      implements AuditRecord {}

  /** This voter has long been up without the machine, so nothing should wait for its replica. */
  record Absent(ProcessId voter) implements AuditRecord {}

  /**
   * Each replica digests its state at this record's slot, if {@code last} is the latest check.
   *
   * @param settles whether it comes from a replica that could not take part in a disputed check
   */
  record Check(long last, boolean settles) implements AuditRecord {}

  /**
   * What a voter found at a check.
   *
   * @param witness false while its state is a copy of another's, or an unchecked replay
   * @param copy whether it is the former
   */
  record Report(ProcessId voter, long check, Finding finding, boolean witness, boolean copy)
      implements AuditRecord {}

  /** That voter is to have a snapshot of that slot or later, for another to take. */
  record AskSnapshot(ProcessId source, long slot) implements AuditRecord {}

  /**
   * This voter has taken every command before that position, and cannot take the one there.
   *
   * @param unreadable whether it could not be deserialized. If not, {@code apply} threw an Error.
   * @param alsoUnreadable later commands of the same slot
   * @param firstDelivery whether this voter is sure that it has never applied the command
   */
  record Stuck(
      ProcessId voter,
      long incarnation,
      Position position,
      boolean unreadable,
      String reason,
      List<Integer> alsoUnreadable,
      boolean firstDelivery)
      implements AuditRecord {}

  /**
   * Some replica has applied all slots up to this one, so none of their commands may be skipped.
   */
  record Passed(long slot) implements AuditRecord {}

  /** What an operator asks for. Each replica tells the address what came of it. */
  sealed interface Order extends AuditRecord {
    String replyTo();

    long request();
  }

  /** Skips the command at which replicas are stuck, if it is the one at that position. */
  record Skip(String replyTo, long request, Position position) implements Order {}

  /** Makes the state of that voter's replica the state of all. */
  record Repair(String replyTo, long request, String source) implements Order {}
}
