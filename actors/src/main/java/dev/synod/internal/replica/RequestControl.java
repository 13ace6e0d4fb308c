package dev.synod.internal.replica;

import dev.synod.internal.Encoded;

/** What replicas tell each other about request ids, through the log, so that all act alike. */
public sealed interface RequestControl extends Encoded {
  /**
   * The ids numbered below {@code before} are old, and may go unless among the {@code kept} latest.
   */
  record Expire(long before, int kept) implements RequestControl {}

  /** Whether this voter is out of memory for ids. While any is, the table does not grow. */
  record Full(String voter, boolean full) implements RequestControl {}
}
