package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.keyvalue.Watch;
import dev.synod.internal.builtin.keyvalue.Watch.Seen;
import dev.synod.machine.EventsExpiredException;
import dev.synod.machine.NotAppliedException;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Lane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.LongStream;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.stream.javadsl.Sink;
import org.jspecify.annotations.Nullable;

/** Runs a store's watches as streams, quick and slow, and holds each to the store's history. */
final class StoreWatches {
  private static final int MOST = 10;
  private static final int FEW_CALLS = 128;
  private static final long FEW_BYTES = 256 << 10;

  private final SimulatedCluster cluster;
  private final StoreHistory history;
  private final Chance chance;
  private final List<Reader> readers = new ArrayList<>();

  StoreWatches(SimulatedCluster cluster, StoreHistory history) {
    this.cluster = cluster;
    this.history = history;
    chance = cluster.simulation.chance().fork();
  }

  /** Starts with the present values, which must be those at {@code known} or later, or resumes. */
  void open(SimulatedNode.Running at, Watch watch, long known) {
    if (readers.size() >= MOST) {
      return;
    }
    List<Seen> earlier = readers.isEmpty() ? List.of() : chance.pick(readers).seen;
    boolean resumes = !earlier.isEmpty() && chance.happens(0.3);
    var reader =
        new Reader(
            at, watch.prefix(), resumes ? chance.pick(earlier).revision() : known, known, !resumes);
    readers.add(reader);
    at.home.spawn(
        Behaviors.setup(
            context -> {
              var unused =
                  (resumes ? watch.after(reader.start) : watch.fromPresent())
                      .mapAsync(1, reader::take)
                      .runWith(Sink.ignore(), materializerIn(context))
                      .whenComplete((done, failure) -> reader.ended(failure));
              return Behaviors.empty();
            }),
        "watch",
        Lane.CALLBACKS);
  }

  /** Every other way starts the system's materializer, which blocks until its actor has run. */
  @SuppressWarnings("deprecation")
  private static Materializer materializerIn(ActorContext<?> context) {
    return org.apache.pekko.stream.ActorMaterializer.create(Adapter.toClassic(context), "watch");
  }

  boolean haveCaughtUp(SimulatedNode.Running at) {
    check();
    return readers.stream()
        .filter(reader -> reader.at.equals(at) && !reader.failed)
        .allMatch(reader -> reader.possible().stream().anyMatch(reader.seen::equals));
  }

  void check() {
    for (Reader reader : readers) {
      int count = reader.seen.size();
      if (reader.possible().stream()
          .noneMatch(all -> all.size() >= count && all.subList(0, count).equals(reader.seen))) {
        cluster.violate(
            "A watch of \"%s\" at %s, from revision %d, tells %s. It should tell the like of %s",
            reader.prefix, reader.at.name(), reader.start, reader.seen, reader.possible().get(0));
      }
    }
  }

  private final class Reader {
    final SimulatedNode.Running at;
    final String prefix;
    final long start;
    final long earliest;
    final boolean fromPresent;
    final List<Seen> seen = new ArrayList<>();
    private final Duration longestPause = Duration.ofMillis(chance.happens(0.5) ? 100 : 1);
    boolean failed;

    Reader(SimulatedNode.Running at, String prefix, long start, long known, boolean fromPresent) {
      earliest = Math.max(start, known);
      this.at = at;
      this.prefix = prefix;
      this.start = start;
      this.fromPresent = fromPresent;
    }

    /** The right streams: one for each revision at which it may have begun. */
    List<List<Seen>> possible() {
      return LongStream.rangeClosed(earliest, history.latest())
          .filter(history::isVisible)
          .mapToObj(
              found -> history.watched(prefix, fromPresent ? found : start, found, fromPresent))
          .toList();
    }

    CompletionStage<Done> take(Seen next) {
      seen.add(next);
      cluster.count(fromPresent ? "store: change watched" : "store: change watched after resuming");
      var taken = new CompletableFuture<Done>();
      cluster.simulation.after(
          chance.between(Duration.ZERO, longestPause),
          () -> at.run(() -> taken.complete(Done.done())));
      return taken;
    }

    /** Nothing may end a watch but a limit that it can have reached. */
    void ended(@Nullable Throwable failure) {
      failed = true;
      if (failure instanceof EventsExpiredException expired && mayHaveExpired(expired)) {
        cluster.count("store: watch fell behind the retention");
      } else if (failure instanceof NotAppliedException refusal && isOverload(refusal)) {
        cluster.count("store: watch refused by a limit");
      } else if (at.home.isAlive()) {
        cluster.violate("A watch at %s ends with %s", at.name(), String.valueOf(failure));
      }
    }

    private boolean mayHaveExpired(EventsExpiredException expired) {
      long reached = seen.isEmpty() ? start : seen.get(seen.size() - 1).revision();
      return expired.afterOffset() >= reached
          && expired.retainedAfter() > expired.afterOffset()
          && expired.retainedAfter() <= history.latest()
          && (Watchers.exceedsRetention(cluster.tuning, history.eventBytes())
              || (fromPresent && expired.retainedAfter() <= history.forgottenThrough));
    }
  }

  /** A run makes too few calls to reach the limits that it has not tightened. */
  private boolean isOverload(NotAppliedException refusal) {
    String reason = String.valueOf(refusal.getMessage());
    return (reason.contains("synod.max-pending-calls")
            && cluster.tuning.maxPendingCalls() <= FEW_CALLS)
        || (reason.contains("synod.max-pending-size")
            && cluster.tuning.maxPendingBytes() <= FEW_BYTES)
        || (reason.contains("synod.call-memory") && cluster.tuning.callMemoryBytes() <= FEW_BYTES);
  }
}
