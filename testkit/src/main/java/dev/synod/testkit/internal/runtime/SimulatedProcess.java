package dev.synod.testkit.internal.runtime;

import dev.synod.testkit.internal.trace.Trace;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A machine with a name, a clock rate and a disk, on which one incarnation runs at a time. */
public final class SimulatedProcess {
  public enum Crash {
    /** As {@code kill -9}: what was not synced stays readable, until a later power cut. */
    KILL,
    /** What was not synced is kept, torn or lost. */
    POWER_CUT
  }

  /** The true time at which every simulation begins: the start of 2030. */
  private static final long BEGINNING_MICROS = 1_893_456_000_000_000L;

  private final Simulation simulation;
  private final String name;
  private final SimulatedDisk disk;
  private double clockRate = 1;
  private long clockErrorMicros;
  private Runnable afterCrash = () -> {};
  private @Nullable Incarnation incarnation;

  SimulatedProcess(Simulation simulation, String name) {
    this.simulation = simulation;
    this.name = name;
    disk = new SimulatedDisk(simulation, name, this::crash, this::isUp);
  }

  public String name() {
    return name;
  }

  public SimulatedDisk disk() {
    return disk;
  }

  public boolean isUp() {
    return incarnation != null;
  }

  Optional<Incarnation> incarnation() {
    return Optional.ofNullable(incarnation);
  }

  /** Sets how many nanoseconds the clock shows for each true one, from the next start on. */
  public void setClockRate(double rate) {
    if (!(rate >= 0.01 && rate <= 100)) {
      throw new IllegalArgumentException("a clock rate must be from 0.01 to 100, but is " + rate);
    }
    clockRate = rate;
  }

  /** Microseconds since 1970, by a clock that is right. */
  public long trueTime() {
    return BEGINNING_MICROS + simulation.now() / 1000;
  }

  public long wallClock() {
    return trueTime() + clockErrorMicros;
  }

  /** Sets the wall clock ahead of the true time, or behind it. */
  public void setClockError(Duration error) {
    clockErrorMicros = TimeUnit.MICROSECONDS.convert(error);
  }

  /** Sets an action to follow each crash, in a step of its own, since the disk can cause one. */
  public void afterCrash(Runnable action) {
    afterCrash = action;
  }

  /** Starts a new incarnation, with no actors yet, on the same disk. */
  public Incarnation start() {
    if (isUp()) {
      throw new IllegalStateException(name + " is already up");
    }
    incarnation = new Incarnation(simulation, this, clockRate);
    simulation.record(Trace.Kind.START, name, "start");
    return incarnation;
  }

  /** Takes effect at once, even within a step. Does nothing to a process that is down. */
  public void crash(Crash how) {
    if (!isUp()) {
      return;
    }
    abandon();
    disk.suffer(how);
    simulation.record(Trace.Kind.CRASH, name, how == Crash.KILL ? "kill" : "power cut");
    simulation.at(simulation.now(), afterCrash);
  }

  void abandon() {
    if (incarnation != null) {
      incarnation.freeze();
      incarnation = null;
    }
  }
}
