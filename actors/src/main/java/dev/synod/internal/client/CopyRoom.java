package dev.synod.internal.client;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The memory for the bytes and copies of states that a node's replicas are writing or reading.
 * Those that fit share it, and one at a time may go beyond. Thread-safe.
 */
public final class CopyRoom {
  private final long limit;
  private final Map<Object, Long> shares = new HashMap<>();
  private final Map<Object, Runnable> waiting = new LinkedHashMap<>();
  private long shared;
  private @Nullable Object beyond;

  CopyRoom(long limit) {
    this.limit = limit;
  }

  /**
   * Raises what {@code user} holds to this many bytes, or else refuses.
   *
   * @param retry runs once after a refusal, on any thread, when there may be room
   */
  public synchronized boolean claim(Object user, long bytes, Runnable retry) {
    if (user.equals(beyond)) {
      return true;
    }
    if (shared - shares.getOrDefault(user, 0L) + bytes <= limit) {
      dropShare(user);
      shares.put(user, bytes);
      shared += bytes;
    } else if (beyond == null) {
      dropShare(user);
      beyond = user;
    } else {
      waiting.put(user, retry);
      return false;
    }
    return true;
  }

  public synchronized void release(Object user) {
    dropShare(user);
    if (user.equals(beyond)) {
      beyond = null;
      List<Runnable> retries = List.copyOf(waiting.values());
      waiting.clear();
      retries.forEach(Runnable::run);
    }
  }

  private void dropShare(Object user) {
    Long share = shares.remove(user);
    shared -= share == null ? 0 : share;
  }
}
