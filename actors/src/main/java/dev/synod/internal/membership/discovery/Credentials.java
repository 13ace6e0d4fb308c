package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.identity.Conflict;
import java.util.Optional;

/**
 * What a voter says of its own memory.
 *
 * @param place the identity of the files that it runs on
 * @param copy whether those are not the files in which its process made its promises
 * @param successor whether it asks for the vote of the process that had its node id
 * @param cleared whether it votes wherever the roster lists it
 * @param offer the id of the lineage that it would regroup into, or 0
 * @param formerDisk the disk id of a predecessor whose logs it has kept, or 0
 */
public record Credentials(
    long place,
    boolean copy,
    boolean successor,
    boolean cleared,
    long offer,
    Optional<Conflict> conflict,
    long formerDisk) {

  /** Those of a client. */
  public static final Credentials NONE =
      new Credentials(0, false, false, false, 0, Optional.empty(), 0);

  public boolean knowsOfAFork() {
    return conflict.filter(Conflict::fork).isPresent();
  }

  /** Whether it keeps out of the logs, whatever the roster says. */
  boolean isWithdrawn() {
    return copy || conflict.isPresent();
  }
}
