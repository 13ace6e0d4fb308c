package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The calls made to a {@link Ledger}. Its final state fixes the only order that could explain them,
 * so checking linearizability needs no search.
 */
final class LedgerHistory {
  private static final long NEVER = Long.MAX_VALUE;

  /** The write at position p has the rank 2p, and a read that follows it 2p + 1. */
  private record Ranked(long rank, long invoked, long returned, String what) {}

  private final Set<Integer> sent = new HashSet<>();
  private final Map<Integer, Ranked> acknowledged = new HashMap<>();
  private final Set<Integer> refused = new HashSet<>();
  private final List<Ranked> reads = new ArrayList<>();
  private int clock;

  /** Notes that a call is about to begin. The result is its time, and an append's token. */
  synchronized int invoke() {
    sent.add(++clock);
    return clock;
  }

  synchronized void appended(int token, int position) {
    acknowledged.put(token, new Ranked(2L * position, token, ++clock, "append at " + position));
  }

  synchronized void notApplied(int token) {
    refused.add(token);
  }

  synchronized void counted(int invoked, int count) {
    reads.add(new Ranked(2L * count + 1, invoked, ++clock, "count of " + count));
  }

  /** How many appends that began after the given time were acknowledged. */
  synchronized long appendsAfter(int time) {
    return acknowledged.keySet().stream().filter(token -> token > time).count();
  }

  /** Takes the ledger as it was read after every recorded answer. */
  synchronized void check(List<Integer> ledger) {
    assertThat(new HashSet<>(ledger).size())
        .as("tokens, were none repeated")
        .isEqualTo(ledger.size());
    assertThat(ledger.stream().filter(t -> refused.contains(t) || !sent.contains(t)))
        .as("tokens that were refused or never sent")
        .isEmpty();
    acknowledged.forEach(
        (token, append) ->
            assertThat(ledger.indexOf(token) + 1)
                .as("position of the acknowledged token %d", token)
                .isEqualTo(append.rank() / 2));
    reads.forEach(
        read -> assertThat(read.rank() / 2).as(read.what()).isLessThanOrEqualTo(ledger.size()));

    var calls = new ArrayList<>(reads);
    for (int i = 0; i < ledger.size(); i++) {
      int token = ledger.get(i);
      var unanswered = new Ranked(2L * (i + 1), token, NEVER, "unanswered append at " + (i + 1));
      calls.add(acknowledged.getOrDefault(token, unanswered));
    }
    checkRealTimeOrder(calls);
  }

  private static void checkRealTimeOrder(List<Ranked> calls) {
    calls.sort(Comparator.comparingLong(Ranked::rank).thenComparingLong(Ranked::invoked));
    var lastToBegin = new Ranked(0, 0, 0, "nothing");
    for (Ranked call : calls) {
      assertThat(call.returned())
          .as("%s began after %s had returned", lastToBegin.what(), call.what())
          .isGreaterThan(lastToBegin.invoked());
      lastToBegin = call.invoked() > lastToBegin.invoked() ? call : lastToBegin;
    }
  }
}
