package dev.synod.internal.replica;

/**
 * Keeps the collector's pauses short while a large state is built. A young collection stops all
 * machines for as long as it takes to move what has survived since the last, and all of a state
 * survives. Garbage costs that collection nothing, and brings it on sooner. So this mixes garbage
 * in, which turns one long pause into many short ones, at the cost of this thread's time alone.
 */
final class Dilution {
  /** So little cannot make a long pause. */
  private static final long UNDILUTED_BYTES = 4 << 20;

  /** About half of a heap is young, and a pause should move a few megabytes. */
  private static final long GARBAGE_PER_BYTE =
      Math.min(32, Runtime.getRuntime().maxMemory() / (16 << 20));

  private static final int CHUNK_BYTES = 32 << 10;

  private long built;
  private long owed;

  @SuppressWarnings("UnusedVariable") // Or the compiler may leave the allocation out.
  private byte[] garbage = {};

  /** Notes that this many more bytes have become objects that will last. */
  void add(long bytes) {
    built += bytes;
    if (built > UNDILUTED_BYTES) {
      for (owed += bytes * GARBAGE_PER_BYTE; owed > 0; owed -= CHUNK_BYTES) {
        garbage = new byte[CHUNK_BYTES];
      }
    }
  }
}
