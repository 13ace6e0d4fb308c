package dev.synod.internal.timers;

import dev.synod.internal.protocol.Payload;

/**
 * A command that waits for its time.
 *
 * @param number counts the machine's timers, and orders those that are due together
 */
public record Timer(String key, long due, long number, Payload command) {
  private static final int OVERHEAD_BYTES = 256;

  /** About how much of the heap it takes. A manifest may differ between versions, and is shared. */
  public static long bytes(String key, Payload command) {
    return OVERHEAD_BYTES + 2L * key.length() + command.bytes().size();
  }

  long bytes() {
    return bytes(key, command);
  }

  /** Leaves the command out, whose bytes may differ between replicas that agree. */
  long hash() {
    return ((key.hashCode() * 0x9E3779B97F4A7C15L + due) * 0xC2B2AE3D27D4EB4FL) ^ number;
  }
}
