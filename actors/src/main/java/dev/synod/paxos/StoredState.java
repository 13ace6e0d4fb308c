package dev.synod.paxos;

import dev.synod.internal.Encoded;

/** The durable state of a {@link LoggedBehavior}. */
public interface StoredState extends Encoded {
  /** How many events went into this state. */
  long events();
}
