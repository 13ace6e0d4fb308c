package dev.synod.internal;

/** Assertions that stay on in production: a voter that stops is safer than one that is wrong. */
public final class Invariant {
  private Invariant() {}

  /** Fails the calling actor, and so restarts its group from stable storage. */
  public static void check(boolean holds, String invariant) {
    if (!holds) {
      throw new IllegalStateException("An invariant does not hold: " + invariant);
    }
  }
}
