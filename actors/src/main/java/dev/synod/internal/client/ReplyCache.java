package dev.synod.internal.client;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The replies that all of a node's replicas keep, so that a busy machine can take the room of an
 * idle one. Those that a live caller is still owed stay; of the rest, the oldest go first. It never
 * looks into a value, which only its replica touches. Thread-safe.
 */
public final class ReplyCache {
  /** {@code owner} is any object that stands for one replica. */
  public record Key(Object owner, long caller, long sequence) {}

  private record Held(Object value, long bytes, long since) {}

  private final long limit;
  private final long patienceNanos;
  private final LongSupplier clock;
  private final Map<Key, Held> spare = new LinkedHashMap<>();
  private final Map<Key, Held> owed = new LinkedHashMap<>();
  private long spareBytes;
  private long owedBytes;

  ReplyCache(long limit, long patienceNanos, LongSupplier clock) {
    this.limit = limit;
    this.patienceNanos = patienceNanos;
    this.clock = clock;
  }

  /**
   * Adds or replaces a value, or returns false and leaves the old one. What is owed may go well
   * past the limit, since the replies to commands can be neither put off nor made again.
   */
  public synchronized boolean put(Key key, Object value, long bytes, boolean isOwed) {
    forgetSilentCallers();
    Held old = owed.get(key);
    long others = owedBytes - (old == null ? 0 : old.bytes());
    if (others + bytes > (isOwed ? 3 * limit + limit / 2 : limit)) {
      return false;
    }
    remove(key);
    for (var oldest = spare.values().iterator();
        oldest.hasNext() && spareBytes + owedBytes + bytes > limit;
        oldest.remove()) {
      spareBytes -= oldest.next().bytes();
    }
    if (isOwed) {
      owed.put(key, new Held(value, bytes, clock.getAsLong()));
      owedBytes += bytes;
    } else {
      spare.put(key, new Held(value, bytes, 0));
      spareBytes += bytes;
    }
    return true;
  }

  /** Whether there is room for replies that could as well be made later. */
  public synchronized boolean hasRoom() {
    forgetSilentCallers();
    return owedBytes < limit;
  }

  public synchronized <T> @Nullable T find(Key key, Class<T> type) {
    Held held = owed.getOrDefault(key, spare.get(key));
    return held == null ? null : type.cast(held.value());
  }

  public synchronized void remove(Key key) {
    Held held = spare.remove(key);
    spareBytes -= held == null ? 0 : held.bytes();
    held = owed.remove(key);
    owedBytes -= held == null ? 0 : held.bytes();
  }

  /** Removes the {@code count} sequence numbers before that of {@code end}. */
  public synchronized void removeBefore(Key end, int count) {
    for (int back = 1; back <= count; back++) {
      remove(new Key(end.owner(), end.caller(), end.sequence() - back));
    }
  }

  /** Removes all that one owner has put. */
  public synchronized void removeAll(Object owner) {
    Stream.concat(spare.keySet().stream(), owed.keySet().stream())
        .filter(key -> key.owner().equals(owner))
        .toList()
        .forEach(this::remove);
  }

  private void forgetSilentCallers() {
    for (var all = owed.entrySet().iterator(); all.hasNext(); all.remove()) {
      Map.Entry<Key, Held> oldest = all.next();
      if (clock.getAsLong() - oldest.getValue().since() < patienceNanos) {
        return;
      }
      spare.put(oldest.getKey(), oldest.getValue());
      owedBytes -= oldest.getValue().bytes();
      spareBytes += oldest.getValue().bytes();
    }
  }
}
