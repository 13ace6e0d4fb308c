package dev.synod.app.local;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Waits for what happens in another JVM, and fails once its patience has run out. */
public record Polling(Duration interval, Duration patience) {
  public void await(String what, BooleanSupplier condition) {
    awaitValue(what, () -> Optional.of(what).filter(unused -> condition.getAsBoolean()));
  }

  public <T> T awaitValue(String what, Supplier<Optional<T>> value) {
    long deadline = System.nanoTime() + patience.toNanos();
    while (deadline - System.nanoTime() > 0) {
      Optional<T> found = value.get();
      if (found.isPresent()) {
        return found.get();
      }
      LockSupport.parkNanos(interval.toNanos());
    }
    throw new IllegalStateException("Waited %d s for %s".formatted(patience.toSeconds(), what));
  }
}
