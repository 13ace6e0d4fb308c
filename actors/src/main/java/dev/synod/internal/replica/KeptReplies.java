package dev.synod.internal.replica;

import dev.synod.internal.protocol.Fetch;
import dev.synod.internal.protocol.Outcome;
import java.util.ArrayList;
import java.util.List;

/** The outcomes of one batch at one replica, and how far their caller has got. */
final class KeptReplies {
  /** What this object and its place in the cache take. */
  private static final int OWN_BYTES = 256;

  /** Stands in for an outcome that there was no room for, or that the caller has. */
  private static final Outcome DROPPED =
      new Outcome.Failed(
          Outcome.Kind.UNKNOWN,
          "Applied, but the voter had no memory left for the reply (synod.call-memory)");

  final boolean queries;
  private final List<Outcome> outcomes = new ArrayList<>();
  private long bytes = OWN_BYTES;

  /** Whether the batch has further queries, which were not evaluated. */
  boolean partial;

  /** Tells these bytes from those that another replica, or a later evaluation, would send. */
  long edition;

  int index;
  int offset;

  KeptReplies(boolean queries) {
    this.queries = queries;
  }

  int size() {
    return outcomes.size();
  }

  long bytes() {
    return bytes;
  }

  Outcome get(int at) {
    return outcomes.get(at);
  }

  List<Outcome> rest() {
    return List.copyOf(outcomes.subList(index, outcomes.size()));
  }

  void add(Outcome outcome) {
    outcomes.add(outcome);
    bytes += footprint(outcome);
  }

  void set(int at, Outcome outcome) {
    bytes += footprint(outcome) - footprint(outcomes.set(at, outcome));
  }

  void drop(int at) {
    set(at, DROPPED);
  }

  void advance(Fetch fetch) {
    for (; index < Math.min(fetch.index(), size()); index++) {
      drop(index);
    }
    offset = fetch.index() == index && fetch.edition() == edition ? Math.max(0, fetch.offset()) : 0;
  }

  @SuppressWarnings("ReferenceEquality")
  private static long footprint(Outcome outcome) {
    return Integer.BYTES + (outcome == DROPPED ? 0 : outcome.footprint());
  }
}
