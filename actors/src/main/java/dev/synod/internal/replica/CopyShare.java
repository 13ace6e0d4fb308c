package dev.synod.internal.replica;

import dev.synod.internal.client.CopyRoom;

/** What one replica holds of its node's {@link CopyRoom} while it writes or reads a state. */
final class CopyShare {
  /** Claims go in such steps, so a state that is smaller never waits. */
  private static final long STEP_BYTES = 64 << 10;

  private final CopyRoom room;
  private final Runnable retry;
  private long used;
  private long claimed;
  private boolean refused;

  /** {@code retry} runs after a refusal, on any thread, once there may be room. */
  CopyShare(ReplicaHost host, Runnable retry) {
    room = host.calls().memory().copies;
    this.retry = retry;
  }

  /** Claims as much as the last work took, so that most refusals come before any effort. */
  boolean begin() {
    return begin(used);
  }

  boolean begin(long expectedBytes) {
    refused = false;
    if (claim(expectedBytes)) {
      used = 0;
    }
    return !refused;
  }

  /** Throws if there is no room. That may get wrapped on its way, so ask {@link #wasRefused}. */
  void add(long bytes) {
    used += bytes;
    if (!claim(used)) {
      throw new IllegalStateException("Other machines have the room for copies");
    }
  }

  boolean wasRefused() {
    return refused;
  }

  void end() {
    if (claimed > 0) {
      claimed = 0;
      room.release(this);
    }
  }

  private boolean claim(long bytes) {
    if (!refused && bytes > claimed + STEP_BYTES) {
      refused = !room.claim(this, bytes, retry);
      claimed = refused ? claimed : bytes;
    }
    return !refused;
  }
}
