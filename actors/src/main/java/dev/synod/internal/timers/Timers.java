package dev.synod.internal.timers;

import dev.synod.internal.Encoded;
import dev.synod.internal.protocol.Payload;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One machine's waiting timers. All replicas have the same at each slot. */
public final class Timers {
  /** Not a setting, since all replicas must refuse the same timer. */
  public static final long MAX_BYTES = 128L << 20;

  /** So many fire in one slot, so that callers get their turn in between. */
  public static final int BURST = 1000;

  private static final int PART_BYTES = 256 << 10;

  /** Some of the timers in a snapshot. */
  public record Part(List<Timer> timers) implements Encoded {}

  private final Map<String, Timer> byKey = new HashMap<>();
  private final NavigableSet<Timer> byTime =
      new TreeSet<>(Comparator.comparingLong(Timer::due).thenComparingLong(Timer::number));
  private long scheduled;
  private long bytes;
  private long hash;

  /** {@code scheduled} is how many timers the machine has had. */
  public Timers(long scheduled) {
    this.scheduled = scheduled;
  }

  public void schedule(String key, long due, Payload command) {
    add(new Timer(key, due, scheduled++, command));
  }

  public void cancel(String key) {
    Timer timer = byKey.remove(key);
    if (timer != null) {
      byTime.remove(timer);
      bytes -= timer.bytes();
      hash -= timer.hash();
    }
  }

  /** The one that fires first. */
  public @Nullable Timer next() {
    return byTime.isEmpty() ? null : byTime.first();
  }

  public long scheduled() {
    return scheduled;
  }

  /** What all take but the one with that key. */
  public long bytesWithout(String key) {
    Timer timer = byKey.get(key);
    return timer == null ? bytes : bytes - timer.bytes();
  }

  /** Of their keys and times, and 0 if there are none. */
  public long hash() {
    return hash;
  }

  /** Later changes leave these as they are. */
  public List<Part> parts() {
    var parts = new ArrayList<Part>();
    long room = 0;
    for (Timer timer : byTime) {
      if (room <= 0) {
        parts.add(new Part(new ArrayList<>()));
        room = PART_BYTES;
      }
      parts.get(parts.size() - 1).timers().add(timer);
      room -= timer.bytes();
    }
    return parts;
  }

  public void restore(Part part) {
    for (Timer stored : part.timers()) {
      Payload read = stored.command();
      var command = new Payload(read.serializer(), read.manifest().intern(), read.bytes());
      add(new Timer(stored.key(), stored.due(), stored.number(), command));
    }
  }

  private void add(Timer timer) {
    cancel(timer.key());
    byKey.put(timer.key(), timer);
    byTime.add(timer);
    bytes += timer.bytes();
    hash += timer.hash();
  }
}
