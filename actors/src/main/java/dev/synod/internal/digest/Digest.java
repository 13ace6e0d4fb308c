package dev.synod.internal.digest;

import java.util.function.Supplier;

/**
 * A summary of a state that is the same in every JVM that holds an equal one. It ignores the order
 * of sets and maps, the classes of collections, the width of numbers, fields that are not stored,
 * and fields at their default value. It guards against accidents, not attackers.
 *
 * @param exact also covers the names of fields and the simple names of classes
 * @param content covers values and structure alone, so it outlives a renaming
 */
public record Digest(long exact, long content) {
  /** Digests are stored, and comparable only within one method. Any change of a rule raises it. */
  public static final int METHOD = 1;

  /** Walks the state, which must not change meanwhile, and copies none of it. */
  public static Digest of(Object state) {
    return new TreeWalk(state).digest();
  }

  /**
   * A class that is written by code of its own may hold more than it stores, such as a cache or
   * spare room. If it has {@code equals}, {@link ReadBack#stateDifference} lets that judge. So a
   * state with such a class is digested as it reads back, which is the same on every replica.
   *
   * @param ownSerializer whether the user's code writes the whole state
   */
  public static Digest of(Object state, boolean ownSerializer, Supplier<Object> readBack) {
    var walk = new TreeWalk(state);
    return walk.met(fields -> fields.judgesItself(ownSerializer))
        ? of(readBack.get())
        : walk.digest();
  }

  @Override
  public String toString() {
    return "%016x/%016x".formatted(exact, content);
  }
}
