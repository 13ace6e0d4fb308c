package dev.synod.consensus;

import dev.synod.core.Value;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The WRITEs that one follower has been sent and has not answered. Bounding them keeps a dead or
 * slow follower from filling the leader's send queue; it catches up by asking instead.
 */
final class FollowerWindow {
  private record Sent(long slot, int bytes) {}

  private final long limit;
  private final Deque<Sent> unanswered = new ArrayDeque<>();
  private long bytes;
  private long lastSent;

  FollowerWindow(long limit) {
    this.limit = limit;
  }

  boolean isOpen() {
    return bytes < limit;
  }

  long lastSent() {
    return lastSent;
  }

  void sent(long slot, Value value) {
    unanswered.add(new Sent(slot, value.weight()));
    bytes += value.weight();
    lastSent = slot;
  }

  void reached(long slot) {
    while (!unanswered.isEmpty() && unanswered.getFirst().slot() <= slot) {
      bytes -= unanswered.removeFirst().bytes();
    }
  }
}
