package dev.synod.internal.log;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Bounds what the logs of one node hold together, which would otherwise grow with the number of
 * machines. Over the limit, the log with the most to drop is told to. If that does not help,
 * because snapshots fail or replicas are slow, the large ones take no more calls.
 */
public final class LogBudget {
  private static final int LIMITS_BEFORE_HOLDING = 3;

  /**
   * About how many bytes a log holds.
   *
   * @param droppable what a snapshot would take off it
   * @param excess all that it holds or queues, beyond what the size of its state warrants
   */
  public record Usage(ActorRef<OrderedLog.Input> log, long droppable, long excess) {}

  /** Bytes by log, and their sum. */
  private static final class Tally {
    final Map<ActorRef<OrderedLog.Input>, Long> byLog = new LinkedHashMap<>();
    long total;

    void put(ActorRef<OrderedLog.Input> log, long bytes) {
      Long before = bytes == 0 ? byLog.remove(log) : byLog.put(log, bytes);
      total += bytes - (before == null ? 0 : before);
    }
  }

  private final long limit;
  private final Tally droppable = new Tally();
  private final Tally excess = new Tally();
  private final Set<ActorRef<OrderedLog.Input>> held = new LinkedHashSet<>();

  public static Behavior<Usage> create(long limit) {
    return Behaviors.setup(context -> Behaviors.receiveMessage(new LogBudget(limit)::uponUsage));
  }

  private LogBudget(long limit) {
    this.limit = limit;
  }

  private Behavior<Usage> uponUsage(Usage usage) {
    droppable.put(usage.log(), usage.droppable());
    excess.put(usage.log(), usage.excess());
    while (droppable.total > limit) {
      var largest =
          Collections.max(droppable.byLog.entrySet(), Map.Entry.comparingByValue()).getKey();
      droppable.put(largest, 0);
      largest.tell(new OrderedLog.MakeRoom());
    }
    if (mustHold(usage.log()) && held.add(usage.log())) {
      usage.log().tell(new OrderedLog.Hold(true));
    }
    for (var all = held.iterator(); all.hasNext(); ) {
      ActorRef<OrderedLog.Input> log = all.next();
      if (!mustHold(log)) {
        all.remove();
        log.tell(new OrderedLog.Hold(false));
      }
    }
    return Behaviors.same();
  }

  /** Each log keeps a share of its own, so that machines in trouble do not stop the others. */
  private boolean mustHold(ActorRef<OrderedLog.Input> log) {
    return excess.total > LIMITS_BEFORE_HOLDING * limit
        && excess.byLog.getOrDefault(log, 0L) * excess.byLog.size() > limit;
  }
}
