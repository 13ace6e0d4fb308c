package dev.synod.internal.membership;

/**
 * How far all of a node's groups have come, for a change of voters.
 *
 * @param caughtUp each has the decisions that its peers last reported
 * @param configuration each has stored the stop markers that lead to this one
 */
public record ChangeProgress(boolean caughtUp, int configuration) {
  public static final ChangeProgress NONE = new ChangeProgress(false, -1);
}
