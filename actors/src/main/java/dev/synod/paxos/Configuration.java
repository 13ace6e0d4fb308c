package dev.synod.paxos;

import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/**
 * One fixed set of voters, the book's Π. Each configuration has its own range of timestamps, so an
 * epoch names its configuration too.
 *
 * @param unanimous whether it takes all of the voters to count as a majority. Those who are left of
 *     a configuration decide so in its stead.
 */
public record Configuration(int number, List<ProcessId> voters, boolean unanimous) {
  private static final long TIMESTAMPS_EACH = 1_000_000_000_000L;

  public Configuration {
    voters = voters.stream().sorted(Comparator.comparing(ProcessId::name)).toList();
  }

  public Configuration(int number, List<ProcessId> voters) {
    this(number, voters, false);
  }

  public boolean contains(ProcessId process) {
    return voters.contains(process);
  }

  public boolean isMajority(Predicate<ProcessId> counts) {
    if (unanimous) {
      return voters.stream().allMatch(counts);
    }
    int counted = 0;
    for (ProcessId voter : voters) {
      if (counts.test(voter)) {
        counted++;
      }
    }
    return counted > voters.size() / 2;
  }

  public List<ProcessId> votersExcept(ProcessId process) {
    return voters.stream().filter(voter -> !voter.equals(process)).toList();
  }

  public boolean owns(long timestamp) {
    return timestamp > base() && timestamp < base() + TIMESTAMPS_EACH;
  }

  /** The lowest timestamp above {@code floor} that only this voter can mint: rank(self) mod N. */
  public long timestampAbove(long floor, ProcessId self) {
    long rank = voters.indexOf(self) + 1L;
    long next = Math.max(floor - base(), 0) + 1;
    return base() + next + Math.floorMod(rank - next, voters.size());
  }

  /** The configuration of the slot that follows one decided as {@code value}. */
  public Configuration after(Value value) {
    // A marker proposed twice may be decided twice. Only the first one counts.
    return value.next().filter(next -> next.number == number + 1).orElse(this);
  }

  /** Whether the value is the stop marker that ends this configuration. */
  public boolean endsWith(Value value) {
    return after(value).number != number;
  }

  private long base() {
    return number * TIMESTAMPS_EACH;
  }
}
