package dev.synod.journal.internal;

import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Contents;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.FileHeader;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.apache.pekko.dispatch.Futures;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.concurrent.Future;

/**
 * Holds a plugin's directory, and after an error answers everything with it. Nobody knows what a
 * failed write or sync left on the disk, so nothing may be built on it until the directory has been
 * read anew.
 *
 * <p>A failure to open is kept likewise. Thrown from the plugin's constructor, it would reach
 * persistent actors only as a time-out.
 */
public final class FailStop<S extends Contents<S>> {
  private static final Logger LOG = LoggerFactory.getLogger(FailStop.class);

  /** A step with a result. */
  public interface Query<S, R extends @Nullable Object> {
    R apply(S storage) throws IOException;
  }

  /** A step without one. */
  public interface Action<S> {
    void apply(S storage) throws IOException;
  }

  /**
   * How the directory is.
   *
   * @param failure why every request is refused
   * @param damage what a single request has found
   * @param openedEmpty whether it held nothing when it was first opened
   */
  record State(
      Optional<Exception> failure,
      Optional<Exception> damage,
      boolean openedEmpty,
      boolean empty,
      long fingerprint,
      Optional<SetAside> setAside) {}

  private final String pluginId;
  private final Supplier<Disk> directory;
  private final Query<Disk, S> opener;
  private final IntSupplier room;
  private @Nullable Disk disk;
  private Closeable lock = () -> {};
  private @Nullable S storage;
  private @Nullable Exception failure;
  private Optional<Exception> damage = Optional.empty();
  private Optional<SetAside> setAside = Optional.empty();
  private boolean openedEmpty;
  private long fingerprint;

  /** After a failure, the directory is used again only once it can take {@code room} more bytes. */
  public FailStop(
      String pluginId, Supplier<Disk> directory, Query<Disk, S> opener, IntSupplier room) {
    this.pluginId = pluginId;
    this.directory = directory;
    this.opener = opener;
    this.room = room;
    open();
  }

  private void open() {
    try {
      Disk locked = relock();
      fingerprint = locked.fingerprint();
      setAside = SetAside.of(locked);
      storage = opener.apply(locked);
      openedEmpty = storage.isEmpty();
      failure = null;
    } catch (IOException | RuntimeException e) {
      fail(e);
    }
  }

  /** Locking creates the directory again, should it have vanished. */
  private Disk relock() throws IOException {
    release();
    Disk mounted = directory.get();
    lock = mounted.lock();
    disk = mounted;
    return mounted;
  }

  /** Runs the step now, unless the storage has failed. The future is already complete. */
  public <R extends @Nullable Object> Future<R> call(Query<S, R> step) {
    if (failure != null || storage == null) {
      return Futures.failed(failure);
    }
    try {
      return Futures.successful(step.apply(storage));
    } catch (RequestFailure e) {
      if (e.getCause() instanceof StorageException.Damaged found) {
        damage = Optional.of(found);
      }
      return Futures.failed(e.getCause());
    } catch (IOException | RuntimeException e) {
      fail(e);
      return Futures.failed(e);
    }
  }

  @SuppressWarnings("NullAway") // Null is the only value of the Void that Pekko asks for.
  public Future<@Nullable Void> run(Action<S> step) {
    return this.<@Nullable Void>call(
        open -> {
          step.apply(open);
          return null;
        });
  }

  /** For a step: see {@link SetAside#requireReplicated}. */
  public void admit(String persistenceId) {
    if (setAside.isPresent()) {
      setAside.get().requireReplicated(persistenceId);
    }
  }

  /**
   * Checks that the files are still there, and tries to get over a failure that may have passed. No
   * write may be waiting for its sync, since it would seem to have had it.
   */
  State examine() {
    boolean mayPass = failure instanceof IOException && !(failure instanceof StorageException);
    if (storage == null || disk == null) {
      if (mayPass) {
        open();
      }
    } else if (failure == null || mayPass) {
      try {
        storage.checkInPlace();
        if (mayPass) {
          resume(disk, storage);
        }
        refreshFingerprint(disk);
      } catch (IOException | RuntimeException e) {
        fail(e);
      }
    }
    return new State(
        Optional.ofNullable(failure),
        damage,
        openedEmpty,
        storage != null && storage.isEmpty(),
        fingerprint,
        setAside);
  }

  /** A change of owner or a hard link alters it, though these are still the files that are open. */
  private void refreshFingerprint(Disk locked) throws IOException {
    try {
      fingerprint = locked.fingerprint();
    } catch (NoSuchFileException lockWasDeleted) {
      // Nothing is lost. The next start makes another, and takes the files for a copy.
    }
  }

  private void resume(Disk locked, S failed) throws IOException {
    // Far cheaper than reading the directory, only to fail at the next write.
    try {
      FileHeader.stage(locked, Bytes.zeros(0), ByteBuffer.allocate(room.getAsInt()));
    } finally {
      locked.delete(FileHeader.STAGED);
    }
    storage = failed.reopen();
    failure = null;
    failed.close();
    LOG.info("{} has checked its directory, and takes requests again", pluginId);
  }

  /** Refuses all requests from now on, and records that the files are to go. */
  SetAside beginSettingAside(SetAside wanted) throws IOException {
    return wanted.begin(condemn());
  }

  /** Moves the files, and opens the empty directory. */
  void setAside(String folder) throws IOException {
    Disk locked = condemn();
    locked.moveAside(folder, SetAside.BEGUN);
    if (locked.identity(SetAside.BEGUN) != Disk.ABSENT) {
      SetAside.finish(locked);
    }
    damage = Optional.empty();
    open();
  }

  private Disk condemn() throws IOException {
    if (!(failure instanceof StorageException.Damaged)) {
      failure = directory.get().damaged(Disk.DIRECTORY, 0, "its files are being set aside");
    }
    return relock();
  }

  private void fail(Exception cause) {
    if (failure == null || !failure.toString().equals(cause.toString())) {
      LOG.error("{} refuses all requests: {}", pluginId, cause.toString());
    }
    failure = cause;
  }

  /** Closes the files, then releases the lock. */
  private void release() throws IOException {
    Closeable held = lock;
    S files = storage;
    lock = () -> {};
    storage = null;
    try (held;
        files) {
      disk = null;
    }
  }

  public void close() {
    try {
      release();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
