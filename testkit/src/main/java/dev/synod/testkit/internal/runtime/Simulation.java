package dev.synod.testkit.internal.runtime;

import dev.synod.testkit.internal.trace.Trace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One run from one seed: virtual time, processes, and the choice of what happens next. */
public final class Simulation {
  /** Steps take time, so that messages and timers arrive while a process is still busy. */
  private static final long STEP_NANOS = 2_000;

  /** An exception that escaped an actor or a task, or that the process logged as an error. */
  public record Failure(String process, String message, Throwable cause) {}

  private record Alarm(long time, long order, Runnable action) implements Comparable<Alarm> {
    @Override
    public int compareTo(Alarm other) {
      return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
    }
  }

  private final ActorHost host;
  private final long seed;
  private final Chance chance;
  private final Chance scheduling;
  private final Trace trace;
  private final Counters counters = new Counters();
  private final Map<String, SimulatedProcess> processes = new LinkedHashMap<>();
  private final PriorityQueue<Alarm> alarms = new PriorityQueue<>();
  private final List<LaneQueue> ready = new ArrayList<>();
  private final List<Failure> failures = new ArrayList<>();
  private Runnable afterEachStep = () -> {};
  private @Nullable LaneQueue running;
  private boolean ended;
  private long now;
  private long alarmsSet;

  Simulation(ActorHost host, long seed, boolean keepTrace) {
    this.host = host;
    this.seed = seed;
    chance = new Chance(seed);
    scheduling = chance.fork();
    trace = new Trace(this::now, keepTrace);
  }

  /** Adds a process with an empty disk. It is down until started. Its name is its address. */
  public SimulatedProcess addProcess(String name) {
    var process = new SimulatedProcess(this, name);
    if (processes.putIfAbsent(name, process) != null) {
      throw new IllegalArgumentException("there already is a process named " + name);
    }
    return process;
  }

  List<SimulatedProcess> processes() {
    return List.copyOf(processes.values());
  }

  /** Nanoseconds of true time since the run began. Processes see only their own clocks. */
  public long now() {
    return now;
  }

  public long seed() {
    return seed;
  }

  public Chance chance() {
    return chance;
  }

  public Trace trace() {
    return trace;
  }

  public Counters counters() {
    return counters;
  }

  public List<Failure> failures() {
    return Collections.unmodifiableList(failures);
  }

  /** Sets the check that follows every step. What it throws ends the call that ran the step. */
  public void afterEachStep(Runnable check) {
    afterEachStep = check;
  }

  /** Runs an action outside every process, after a delay in true time. */
  public void after(Duration delay, Runnable action) {
    at(now + delay.toNanos(), action);
  }

  void at(long time, Runnable action) {
    alarms.add(new Alarm(time, alarmsSet++, action));
  }

  public void runFor(Duration duration) {
    runUntil(() -> false, duration);
  }

  /** Runs until the condition holds, asking after every step. False if the time ran out first. */
  public boolean runUntil(BooleanSupplier condition, Duration limit) {
    if (ended) {
      throw new IllegalStateException("this simulation ended when its runtime began another");
    }
    long deadline = now + limit.toNanos();
    return host.drive(
        () -> {
          while (!condition.getAsBoolean()) {
            if (!step(deadline)) {
              return false;
            }
            afterEachStep.run();
          }
          return true;
        });
  }

  private boolean step(long deadline) {
    Alarm next = alarms.peek();
    if (ready.isEmpty()) {
      now = Math.max(now, next == null ? deadline : Math.min(next.time(), deadline));
    }
    if (next != null && next.time() <= Math.min(now, deadline)) {
      alarms.remove().action().run();
      host.settle();
      return true;
    }
    if (now >= deadline) {
      return false;
    }
    int choice = ready.size() == 1 ? 0 : scheduling.nextInt(ready.size());
    trace.mix(now + choice);
    now += STEP_NANOS;
    run(ready.get(choice));
    return true;
  }

  private void run(LaneQueue lane) {
    running = lane;
    Incarnation outer = host.enter(lane.owner());
    try {
      lane.runNext();
      host.settle();
    } finally {
      host.enter(outer);
      running = null;
    }
  }

  /** Makes the lane that is taking this step wait, as a blocking call would. */
  void occupyRunningLane(long nanos) {
    if (running != null && nanos > 0) {
      running.occupy(nanos);
    }
  }

  void setReady(LaneQueue lane, boolean isReady) {
    if (isReady) {
      ready.add(lane);
    } else {
      ready.remove(lane);
    }
  }

  /** Counts what has happened to a process, and puts it in the trace. */
  void record(Trace.Kind kind, String process, String what) {
    record(kind, process, what, "");
  }

  void record(Trace.Kind kind, String process, String what, String text) {
    counters.count(what);
    trace.record(kind, process, what, () -> text);
  }

  void report(Failure failure) {
    failures.add(failure);
    counters.count("exception");
    trace.record(
        Trace.Kind.NOTE,
        failure.process(),
        failure.cause().getClass().getSimpleName(),
        failure::message);
  }

  public ActorHost host() {
    return host;
  }

  /** Lets go of all that is pending, since the actor system keeps this run's actors reachable. */
  void end() {
    ended = true;
    alarms.clear();
    processes.values().forEach(SimulatedProcess::abandon);
  }
}
