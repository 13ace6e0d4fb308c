package dev.synod.testkit.internal.workloads;

import dev.synod.internal.protocol.Payload;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * The subject's time, events and timers, as the log's order of commands implies them. It is told of
 * each command when the first replica applies it.
 */
final class Timeline {
  /** Timers go by this number and those below, apart from the calls and the upgrade. */
  private static final int FIRST_TIMER = -2;

  /** A run may wait so long for a timer. The clocks are set forward to longer ones. */
  private static final Duration SHORT = Duration.ofSeconds(5);

  private static final Duration NEVER = Duration.ofDays(100_000);

  private record Origin(int command, int request) {}

  /** What is passed on to Synod for one request to schedule. */
  record Timer(int number, String key, Duration delay, Payload command) {}

  private record Waiting(Timer timer, Instant due) {}

  private final SimulatedCluster cluster;
  private final Map<Origin, Timer> byOrigin = new HashMap<>();
  private final List<Timer> timers = new ArrayList<>();
  private final Map<String, Waiting> waiting = new TreeMap<>();
  private final List<Requests.Emit> events = new ArrayList<>();
  private Instant now = Instant.EPOCH;
  private Optional<Supplier<Instant>> latestAllowed = Optional.empty();
  private boolean ending;

  Timeline(SimulatedCluster cluster) {
    this.cluster = cluster;
  }

  static boolean isTimer(int number) {
    return number <= FIRST_TIMER;
  }

  /** Every replica gets the same answer. */
  Timer timerOf(int command, int request, Requests.Schedule asked) {
    return byOrigin.computeIfAbsent(
        new Origin(command, request),
        unused -> {
          // A timer that sets the next would never let the voters come to rest.
          Duration delay = ending && isTimer(command) ? NEVER : asked.delay();
          timers.add(new Timer(FIRST_TIMER - timers.size(), asked.key(), delay, asked.command()));
          return timers.get(timers.size() - 1);
        });
  }

  Timer timer(int number) {
    return timers.get(FIRST_TIMER - number);
  }

  /** A command that threw has no requests. */
  void applied(int number, Requests.Given given, List<Requests.Request> requests) {
    checkTime(given.now());
    if (given.lastOffset() != events.size()) {
      cluster.violate("The last offset is %d after %d events", given.lastOffset(), events.size());
    }
    if (isTimer(number)) {
      fired(timer(number));
    }
    for (int index = 0; index < requests.size(); index++) {
      if (requests.get(index) instanceof Requests.Emit emit) {
        events.add(emit);
      } else if (requests.get(index) instanceof Requests.Schedule asked) {
        Timer timer = timerOf(number, index, asked);
        Duration delay = timer.delay().compareTo(NEVER) < 0 ? timer.delay() : NEVER;
        if (waiting.put(timer.key(), new Waiting(timer, now.plus(delay))) != null) {
          cluster.count("timer replaced");
        }
      } else if (waiting.remove(((Requests.Cancel) requests.get(index)).key()) != null) {
        cluster.count("timer cancelled");
      }
    }
  }

  private void checkTime(Instant next) {
    if (next.isBefore(now)) {
      cluster.violate("The machine's time goes back from %s to %s", now, next);
    }
    now = next;
    latestAllowed
        .map(Supplier::get)
        .filter(now::isAfter)
        .ifPresent(
            latest ->
                cluster.violate("One clock has taken the time to %s, beyond %s", now, latest));
  }

  private void fired(Timer timer) {
    cluster.count("timer fired");
    Waiting found = waiting.remove(timer.key());
    if (found == null || found.timer().number() != timer.number()) {
      cluster.violate("The timer \"%s\" fires after it was cancelled or replaced", timer.key());
    } else if (now.isBefore(found.due())) {
      cluster.violate("The timer \"%s\" fires at %s, before %s", timer.key(), now, found.due());
    }
  }

  void limitTimeTo(Supplier<Instant> latest) {
    latestAllowed = Optional.of(latest);
  }

  /** From now on, no timer that a timer sets will fire. */
  void end() {
    ending = true;
  }

  /** One that must fire before the run ends, though nobody calls. */
  Optional<String> shortTimer() {
    return waiting.values().stream()
        .filter(next -> next.timer().delay().compareTo(SHORT) <= 0)
        .findFirst()
        .map(
            next ->
                "\"%s\", due at %s when the machine's time is %s"
                    .formatted(next.timer().key(), next.due(), now));
  }

  /** When the first timer is due that a run cannot wait for. */
  Optional<Instant> nextLongTimer() {
    return waiting.values().stream()
        .filter(next -> next.timer().delay().compareTo(SHORT) > 0)
        .filter(next -> next.timer().delay().compareTo(NEVER) < 0)
        .map(Waiting::due)
        .min(Comparator.naturalOrder());
  }

  /** The event with offset n is at n - 1. */
  List<Requests.Emit> events() {
    return events;
  }
}
