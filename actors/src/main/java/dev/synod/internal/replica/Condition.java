package dev.synod.internal.replica;

/**
 * A replica as callers and operators see it.
 *
 * @param version the machine's version in force
 * @param reason why it does not serve, with the remedy
 */
public record Condition(Phase phase, int version, String reason) {
  public static final Condition STARTING = new Condition(Phase.STARTING, 0, "It is catching up.");

  public enum Phase {
    /** It has yet to show that it has the history that the others have. */
    STARTING,
    SERVING,
    STOPPED
  }
}
