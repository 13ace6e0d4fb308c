package dev.synod.testkit;

import dev.synod.machine.MachineContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A context for calling a machine's {@code apply} in a unit test. It notes what it is asked, and
 * neither serializes events nor fires timers.
 *
 * @param <C> the machine's commands
 */
public final class RecordingContext<C> implements MachineContext<C> {
  /** A timer that is waiting. */
  public record Scheduled<C>(Instant due, C command) {}

  private final int version;
  private final List<Object> events = new ArrayList<>();
  private final Map<String, Scheduled<C>> timers = new LinkedHashMap<>();
  private Instant now;

  public RecordingContext(int version, Instant now) {
    this.version = version;
    this.now = now;
  }

  public void advance(Duration time) {
    if (time.isNegative()) {
      throw new IllegalArgumentException(
          "A machine's time never goes back, as it would by " + time);
    }
    now = now.plus(time);
  }

  /** All that were emitted, in order. */
  public List<Object> events() {
    return List.copyOf(events);
  }

  /** By key, those that were neither cancelled nor replaced. */
  public Map<String, Scheduled<C>> timers() {
    return Collections.unmodifiableMap(new LinkedHashMap<>(timers));
  }

  @Override
  public int version() {
    return version;
  }

  @Override
  public Instant now() {
    return now;
  }

  @Override
  public void emit(Object event) {
    events.add(Objects.requireNonNull(event, "event"));
  }

  @Override
  public long lastOffset() {
    return events.size();
  }

  @Override
  public void schedule(String key, Duration delay, C command) {
    timers.put(key, new Scheduled<>(delay.isNegative() ? now : now.plus(delay), command));
  }

  @Override
  public void cancel(String key) {
    timers.remove(key);
  }
}
