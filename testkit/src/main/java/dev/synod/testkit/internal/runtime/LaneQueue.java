package dev.synod.testkit.internal.runtime;

import java.util.ArrayDeque;

/** The waiting tasks of one lane of one incarnation. */
public final class LaneQueue {
  private final Simulation simulation;
  private final Incarnation owner;
  private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
  private boolean paused;
  private long busyUntil;
  private boolean ready;

  LaneQueue(Simulation simulation, Incarnation owner) {
    this.simulation = simulation;
    this.owner = owner;
  }

  Incarnation owner() {
    return owner;
  }

  void add(Runnable task) {
    if (owner.isAlive()) {
      tasks.add(task);
      refresh();
    }
  }

  public boolean isIdle() {
    return tasks.isEmpty();
  }

  void runNext() {
    tasks.remove().run();
    refresh();
  }

  void setPaused(boolean paused) {
    this.paused = paused;
    refresh();
  }

  /** Blocks the lane for this long, on top of any time for which it is already blocked. */
  void occupy(long nanos) {
    busyUntil = Math.max(busyUntil, simulation.now()) + nanos;
    simulation.at(busyUntil, this::refresh);
    refresh();
  }

  /** Tells the simulation if the lane has become, or stopped being, able to take a step. */
  void refresh() {
    boolean canRun =
        !tasks.isEmpty() && !paused && owner.isRunning() && busyUntil <= simulation.now();
    if (canRun != ready) {
      ready = canRun;
      simulation.setReady(this, canRun);
    }
  }
}
