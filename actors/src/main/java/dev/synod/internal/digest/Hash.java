package dev.synod.internal.digest;

/**
 * The digest of one part of a state.
 *
 * @param blank whether it is null, zero, false or empty, so that a field that holds it is left out
 */
record Hash(long exact, long content, boolean blank) {
  static final Hash NULL = new Hash(0, 0, true);
}
