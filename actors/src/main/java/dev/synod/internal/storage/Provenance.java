package dev.synod.internal.storage;

/**
 * Where a voter's files come from.
 *
 * @param place the same after a restart, and different for a copy or a restore; 0 if unknown
 * @param replacesLostFiles whether they took the place of files that were damaged or had vanished
 */
public record Provenance(long place, boolean replacesLostFiles) {
  public static final Provenance UNKNOWN = new Provenance(0, false);
}
