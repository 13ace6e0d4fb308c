package dev.synod.journal.internal;

import dev.synod.journal.internal.disk.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.apache.pekko.dispatch.Futures;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.concurrent.Future;

/**
 * Holds a plugin's directory, and after the first error answers everything with it. Nobody knows
 * what a failed write or sync left on the disk, so nothing may be built on it.
 *
 * <p>A failure to open is kept likewise. Thrown from the plugin's constructor, it would reach
 * persistent actors only as a time-out.
 */
public final class FailStop<S> {
  private static final Logger LOG = LoggerFactory.getLogger(FailStop.class);

  /** A step with a result. */
  public interface Query<S, R extends @Nullable Object> {
    R apply(S storage) throws IOException;
  }

  /** A step without one. */
  public interface Action<S> {
    void apply(S storage) throws IOException;
  }

  private final String pluginId;
  private Closeable lock = () -> {};
  private @Nullable S storage;
  private @Nullable Exception failure;

  public FailStop(String pluginId, Supplier<Disk> directory, Query<Disk, S> opener) {
    this.pluginId = pluginId;
    try {
      Disk disk = directory.get();
      lock = disk.lock();
      storage = opener.apply(disk);
    } catch (IOException | RuntimeException e) {
      fail(e);
    }
  }

  /** Runs the step now, unless the storage has failed. The future is already complete. */
  public <R extends @Nullable Object> Future<R> call(Query<S, R> step) {
    if (failure != null || storage == null) {
      return Futures.failed(failure);
    }
    try {
      return Futures.successful(step.apply(storage));
    } catch (RequestFailure e) {
      return Futures.failed(e.getCause());
    } catch (IOException | RuntimeException e) {
      fail(e);
      return Futures.failed(e);
    }
  }

  @SuppressWarnings("NullAway")
  public // Null is the only value of the Void that Pekko asks for.
  Future<@Nullable Void> run(Action<S> step) {
    return this.<@Nullable Void>call(
        open -> {
          step.apply(open);
          return null;
        });
  }

  private void fail(Exception cause) {
    failure = cause;
    LOG.error("{} refuses all requests until it is restarted: {}", pluginId, cause.toString());
  }

  /** Closes the files, then releases the lock. */
  public void close() {
    Closeable held = lock;
    try (held) {
      if (storage instanceof Closeable files) {
        files.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
