package dev.synod.internal.log;

import dev.synod.paxos.Event;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * Bounds what the logs of one node hold together, which would otherwise grow with the number of
 * machines. Over the limit, the log with the most to drop is told to. Thread-safe.
 */
public final class LogBudget {
  private final long limit;
  private final Map<ActorRef<Event>, Long> droppable = new LinkedHashMap<>();
  private long total;

  public LogBudget(long limit) {
    this.limit = limit;
  }

  /** Notes how many bytes a snapshot would take off this log. */
  synchronized void report(ActorRef<Event> log, long bytes) {
    Long before = bytes == 0 ? droppable.remove(log) : droppable.put(log, bytes);
    total += bytes - (before == null ? 0 : before);
    if (total > limit) {
      var largest = Collections.max(droppable.entrySet(), Map.Entry.comparingByValue()).getKey();
      report(largest, 0);
      largest.tell(new OrderedLog.MakeRoom());
    }
  }
}
