package dev.synod.internal.log;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Bounds what the logs of one node hold together, which would otherwise grow with the number of
 * machines. Over the limit, the log with the most to drop is told to.
 */
public final class LogBudget {
  /** A snapshot would take about this many bytes off that log. */
  public record Report(ActorRef<OrderedLog.Input> log, long droppable) {}

  private final long limit;
  private final Map<ActorRef<OrderedLog.Input>, Long> droppable = new LinkedHashMap<>();
  private long total;

  public static Behavior<Report> create(long limit) {
    return Behaviors.setup(context -> Behaviors.receiveMessage(new LogBudget(limit)::uponReport));
  }

  private LogBudget(long limit) {
    this.limit = limit;
  }

  private Behavior<Report> uponReport(Report report) {
    note(report.log(), report.droppable());
    while (total > limit) {
      var largest = Collections.max(droppable.entrySet(), Map.Entry.comparingByValue()).getKey();
      note(largest, 0);
      largest.tell(new OrderedLog.MakeRoom());
    }
    return Behaviors.same();
  }

  private void note(ActorRef<OrderedLog.Input> log, long bytes) {
    Long before = bytes == 0 ? droppable.remove(log) : droppable.put(log, bytes);
    total += bytes - (before == null ? 0 : before);
  }
}
