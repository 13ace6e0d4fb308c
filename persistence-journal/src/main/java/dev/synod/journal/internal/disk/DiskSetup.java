package dev.synod.journal.internal.disk;

import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.setup.Setup;

/** Gives the plugins of an actor system other disks than the real one, as a simulator must. */
public final class DiskSetup extends Setup {
  private final Function<Path, Disk> disks;
  private final LongSupplier salts;

  private DiskSetup(Function<Path, Disk> disks, LongSupplier salts) {
    this.disks = disks;
    this.salts = salts;
  }

  /**
   * Creates the setup.
   *
   * @param disks called whenever a plugin starts, with its {@code dir} followed by {@code journal}
   *     or {@code snapshots}
   * @param salts random numbers, one for each use of a segment
   */
  public static DiskSetup create(Function<Path, Disk> disks, LongSupplier salts) {
    return new DiskSetup(disks, salts);
  }

  public static DiskSetup of(ActorSystem system) {
    return system
        .settings()
        .setup()
        .get(DiskSetup.class)
        .orElseGet(() -> create(LocalDisk::writable, new SecureRandom()::nextLong));
  }

  public Disk disk(Path directory) {
    return disks.apply(directory);
  }

  public LongSupplier salts() {
    return salts;
  }
}
