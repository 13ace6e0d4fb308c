package dev.synod.paxos;

import java.util.ArrayList;
import java.util.List;

/** The book's (valts, val), for one slot. */
public record AcceptedValue(long slot, long valts, Value val) {
  /** Learned values are stored as decided, where the timestamp plays no part. */
  private static final long LEARNED = 0;

  /** Of the decided values that follow slot {@code after}, those that continue a run. */
  static List<AcceptedValue> learned(long after, List<Value> values, long endOfRun) {
    var news = new ArrayList<AcceptedValue>();
    long slot = after;
    for (Value value : values) {
      if (++slot == endOfRun + news.size() + 1) {
        news.add(new AcceptedValue(slot, LEARNED, value));
      }
    }
    return news;
  }
}
