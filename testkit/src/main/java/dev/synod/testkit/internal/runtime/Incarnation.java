package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import dev.synod.testkit.internal.trace.Trace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.Kill;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;

/**
 * One life of a process, from a start to a crash.
 *
 * <p>A crash freezes it: no actor, timer or task of it runs again, not even a stop handler. Only
 * the step that a crash interrupts runs to its end, cut off from the disk and the network. An
 * observer that this step can reach must therefore ask {@link #isAlive}.
 */
public final class Incarnation {
  /** One message lets a crash fall between any two; 64 is what production allows. */
  private static final List<Integer> TURN_LENGTHS = List.of(1, 1, 4, 64);

  private final Simulation simulation;
  private final SimulatedProcess process;
  private final Map<Lane, LaneQueue> lanes = new EnumMap<>(Lane.class);
  private final List<SimulatedMailbox> mailboxes = new ArrayList<>();
  private final Chance chance;
  private final long clockOffset;
  private final double clockRate;
  private final int turnLength;
  private final StoragePlugins plugins;
  private boolean alive = true;
  private boolean paused;
  private long interruptions;

  Incarnation(Simulation simulation, SimulatedProcess process, double clockRate) {
    this.simulation = simulation;
    this.process = process;
    this.clockRate = clockRate;
    chance = simulation.chance().fork();
    // Like System.nanoTime, the clock has an arbitrary origin and may be negative.
    clockOffset = chance.nextLong() >> 2;
    turnLength = chance.pick(TURN_LENGTHS);
    for (Lane lane : Lane.values()) {
      lanes.put(lane, new LaneQueue(simulation, this));
    }
    plugins = simulation.host().admit(this);
  }

  public SimulatedProcess process() {
    return process;
  }

  public boolean isAlive() {
    return alive;
  }

  public Chance chance() {
    return chance;
  }

  /** This incarnation's monotonic clock. Its timers run at the same rate. */
  public long nanoTime() {
    return clockOffset + (long) (simulation.now() * clockRate);
  }

  public double clockRate() {
    return clockRate;
  }

  public String journalPluginId() {
    return plugins.journalId();
  }

  public String snapshotPluginId() {
    return plugins.snapshotStoreId();
  }

  /** Defines both plugins, over this process's disk. */
  public Config pluginConfig() {
    return plugins.config();
  }

  /** The actor system, which all processes share. Use it for serialization, not to spawn. */
  ActorSystem<Void> system() {
    return simulation.host().system();
  }

  /** Spawns a root actor. It and its descendants live, pause and crash with this incarnation. */
  public <T> ActorRef<T> spawn(Behavior<T> behavior, String name, Lane lane) {
    return simulation.host().spawn(this, behavior, name, lane);
  }

  /** What a task throws there is reported among the simulation's failures. */
  public Executor executor(Lane lane) {
    return task ->
        lane(lane)
            .add(
                () -> {
                  try {
                    task.run();
                  } catch (RuntimeException e) {
                    report("A task failed on lane " + lane, e);
                  }
                });
  }

  /** Stops the whole process, as SIGSTOP does. Its clock runs on. */
  public void pause() {
    setPaused(true);
    record(Trace.Kind.PAUSE, "pause");
  }

  public void resume() {
    setPaused(false);
    record(Trace.Kind.RESUME, "resume");
  }

  /** Ends every pause. */
  public void resumeAll() {
    lanes.values().forEach(lane -> lane.setPaused(false));
    if (paused) {
      resume();
    }
  }

  /** Changes whenever the whole process pauses or resumes. */
  public long interruptions() {
    return interruptions;
  }

  public void pause(Lane lane) {
    lane(lane).setPaused(true);
    record(Trace.Kind.PAUSE, "pause " + lane);
  }

  public void resume(Lane lane) {
    lane(lane).setPaused(false);
    record(Trace.Kind.RESUME, "resume " + lane);
  }

  /** Keeps one lane busy for a while, as a slow task would. */
  public void stall(Lane lane, Duration duration) {
    lane(lane).occupy(duration.toNanos());
    record(Trace.Kind.PAUSE, "stall " + lane);
  }

  /** The paths of the live roots and their descendants, oldest first, such as "node/log". */
  public List<String> actors() {
    return mailboxes.stream().map(SimulatedMailbox::path).toList();
  }

  /**
   * Makes an actor throw {@code ActorKilledException}, after the messages that it already has.
   * Supervision inside the actor cannot catch that: it stops, and its parent sees ChildFailed.
   */
  public void failActor(String path) {
    mailboxes.stream()
        .filter(mailbox -> mailbox.path().equals(path))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("no actor " + path + " in " + actors()))
        .actor()
        .tell(Kill.getInstance(), org.apache.pekko.actor.ActorRef.noSender());
    simulation.record(Trace.Kind.NOTE, process.name(), "actor failed", path);
  }

  /** Runs a task on the timer lane once this incarnation's clock has advanced by the delay. */
  void schedule(long delayNanos, VirtualScheduler.Timer timer) {
    // The extra nanoseconds cover rounding, so that no timer is early by this clock.
    long trueDelay = (long) ((Math.max(delayNanos, 0) + 2) / clockRate) + 1;
    simulation.at(
        simulation.now() + trueDelay,
        () -> {
          if (!timer.isCancelled()) {
            lane(Lane.TIMERS).add(timer);
          }
        });
  }

  void report(String message, Throwable cause) {
    if (alive) {
      simulation.report(new Simulation.Failure(process.name(), message, cause));
    }
  }

  Trace trace() {
    return simulation.trace();
  }

  public LaneQueue lane(Lane lane) {
    return Objects.requireNonNull(lanes.get(lane));
  }

  /** How many messages an actor may take in one step. A crash ends the turn. */
  int turnLength() {
    return alive ? turnLength : 0;
  }

  void actorStarted(SimulatedMailbox mailbox) {
    mailboxes.add(mailbox);
  }

  void actorStopped(SimulatedMailbox mailbox) {
    mailboxes.remove(mailbox);
  }

  public boolean isRunning() {
    return alive && !paused;
  }

  void freeze() {
    alive = false;
    setPaused(true);
  }

  private void setPaused(boolean paused) {
    this.paused = paused;
    interruptions++;
    lanes.values().forEach(LaneQueue::refresh);
  }

  private void record(Trace.Kind kind, String what) {
    if (alive) {
      simulation.record(kind, process.name(), what);
    }
  }
}
