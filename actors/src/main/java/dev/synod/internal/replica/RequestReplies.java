package dev.synod.internal.replica;

import dev.synod.internal.client.ReplyCache;
import dev.synod.internal.protocol.Outcome.Portable;
import dev.synod.internal.replica.MachineImage.ReplyRun;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The replies that this replica still has to its request ids, by the ids' numbers. They go to the
 * node's cache in runs, so that few calls take its lock. Replicas need not keep the same ones.
 */
final class RequestReplies {
  /** They are part of every snapshot, so more would be costly even where the node has room. */
  private static final long MAX_BYTES = 32L << 20;

  private static final int RUN_BYTES = 8 * 1024;

  private final ReplyCache cache;
  private final Object owner = new Object();

  /** The size of each run that went to the cache, by its first number. */
  private final NavigableMap<Long, Long> runs = new TreeMap<>();

  private long cachedBytes;
  private ReplyRun open = new ReplyRun(0, new ArrayList<>());
  private long openBytes;

  RequestReplies(ReplyCache cache) {
    this.cache = cache;
  }

  @Nullable Portable find(long number) {
    Long first = runs.floorKey(number);
    ReplyRun run = number >= open.first() ? open : first == null ? null : cached(first);
    return run != null && number - run.first() < run.replies().size()
        ? run.replies().get((int) (number - run.first()))
        : null;
  }

  void add(long number, Portable reply) {
    if (number != open.first() + open.replies().size()) {
      startRun(number);
    }
    open.replies().add(reply);
    openBytes += reply.footprint();
    if (openBytes >= RUN_BYTES) {
      startRun(number + 1);
    }
  }

  /** Drops the runs that lie wholly before this number. */
  void forgetBefore(long number) {
    while (!runs.isEmpty()) {
      Long next = runs.higherKey(runs.firstKey());
      if ((next == null ? open.first() : next) > number) {
        return;
      }
      dropOldest();
    }
  }

  List<ReplyRun> images() {
    prune();
    var images = new ArrayList<ReplyRun>();
    for (long first : runs.keySet()) {
      ReplyRun run = cached(first);
      if (run != null) {
        images.add(run);
      }
    }
    images.add(new ReplyRun(open.first(), List.copyOf(open.replies())));
    return images;
  }

  private void startRun(long first) {
    if (openBytes > 0 && cache.put(keyOf(open.first()), open, openBytes, false)) {
      runs.put(open.first(), openBytes);
      cachedBytes += openBytes;
    }
    prune();
    open = new ReplyRun(first, new ArrayList<>());
    openBytes = 0;
  }

  private void prune() {
    while (!runs.isEmpty() && (cachedBytes > MAX_BYTES || cached(runs.firstKey()) == null)) {
      dropOldest();
    }
  }

  private void dropOldest() {
    Map.Entry<Long, Long> oldest = runs.pollFirstEntry();
    cache.remove(keyOf(oldest.getKey()));
    cachedBytes -= oldest.getValue();
  }

  private @Nullable ReplyRun cached(long first) {
    return cache.find(keyOf(first), ReplyRun.class);
  }

  private ReplyCache.Key keyOf(long first) {
    return new ReplyCache.Key(owner, 0, first);
  }
}
