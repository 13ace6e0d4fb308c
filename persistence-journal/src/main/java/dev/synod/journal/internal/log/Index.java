package dev.synod.journal.internal.log;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The live records of each persistence id: its undeleted events, and its latest deletion. */
public final class Index {
  private final Map<String, History> histories = new HashMap<>();

  /**
   * Takes the records in the order of the log. Compaction copies old records behind newer ones, so
   * sequence numbers come in any order, and a later copy replaces an earlier.
   */
  void add(RecordHeader entry, Location location) {
    History history = histories.computeIfAbsent(entry.persistenceId(), id -> new History());
    if (entry.deletion()) {
      history.delete(entry.sequenceNr(), location);
    } else {
      history.store(entry.sequenceNr(), location);
    }
  }

  long highestSequenceNr(String persistenceId) {
    History history = histories.get(persistenceId);
    return history == null ? 0 : history.highestSequenceNr();
  }

  long deletedTo(String persistenceId) {
    History history = histories.get(persistenceId);
    return history == null ? 0 : history.deletedTo;
  }

  Collection<Location> events(String persistenceId, long from, long to) {
    History history = histories.get(persistenceId);
    return history == null || from > to
        ? List.of()
        : history.events.subMap(from, true, to, true).values();
  }

  public SortedMap<String, History> histories() {
    return new TreeMap<>(histories);
  }

  boolean isEmpty() {
    return histories.isEmpty();
  }

  /** One persistence id. */
  public static final class History {
    private final NavigableMap<Long, Location> events = new TreeMap<>();
    private long deletedTo;
    private long highest;

    /** Stays live for good: it hides events in other segments, and keeps the highest number. */
    private @Nullable Location deletion;

    public int eventCount() {
      return events.size();
    }

    /** Zero if no event is left. */
    public long lowestSequenceNr() {
      return events.isEmpty() ? 0 : events.firstKey();
    }

    public long highestSequenceNr() {
      return highest;
    }

    private void store(long sequenceNr, Location location) {
      if (sequenceNr > deletedTo) {
        location.segment.retain(location);
        highest = Math.max(highest, sequenceNr);
        release(events.put(sequenceNr, location));
      }
    }

    private void delete(long to, Location location) {
      if (to >= deletedTo) {
        location.segment.retain(location);
        release(deletion);
        deletion = location;
        deletedTo = to;
        highest = Math.max(highest, to);
        var deleted = events.headMap(to, true);
        deleted.values().forEach(History::release);
        deleted.clear();
      }
    }

    private static void release(@Nullable Location location) {
      if (location != null) {
        location.segment.release(location);
      }
    }
  }
}
