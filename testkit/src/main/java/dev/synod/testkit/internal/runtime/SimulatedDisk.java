package dev.synod.testkit.internal.runtime;

import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.journal.internal.disk.MemoryDisk;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.trace.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A process's data directory, with the journal's files and the snapshots, and its faults. */
public final class SimulatedDisk {
  public static final String JOURNAL = "journal";
  public static final String SNAPSHOTS = "snapshots";
  private static final List<Outcome> ERRORS =
      List.of(Outcome.FAIL, Outcome.FAIL_YET_LAND, Outcome.FAIL_AND_FORGET);

  /** The contents of each file of each directory. */
  public record Backup(Map<String, Map<String, byte[]>> directories, long fingerprint) {}

  private final Simulation simulation;
  private final String process;
  private final Consumer<Crash> crash;
  private final BooleanSupplier inUse;
  private final Chance chance;
  private final Map<String, MemoryDisk> directories = new TreeMap<>();
  private final JournalWrites journalWrites = new JournalWrites();
  private final UnsyncedWork unsynced = new UnsyncedWork();
  private DiskFaults faults = DiskFaults.NONE;
  private Faults script = Faults.NONE;
  private int segmentSize = 4096;
  private int operationsUntilPowerCut;
  private boolean full;
  private boolean mayHaveFailed;
  private boolean damaged;

  SimulatedDisk(
      Simulation simulation, String process, Consumer<Crash> crash, BooleanSupplier inUse) {
    this.simulation = simulation;
    this.process = process;
    this.crash = crash;
    this.inUse = inUse;
    chance = simulation.chance().fork();
    for (String name : List.of(JOURNAL, SNAPSHOTS)) {
      directories.put(name, new MemoryDisk(process + "/" + name));
    }
    injectFaults();
  }

  int segmentSize() {
    return segmentSize;
  }

  /** From the next start on. The default is small, so that short runs recycle segments. */
  public void setSegmentSize(int bytes) {
    segmentSize = bytes;
  }

  public void setFaults(DiskFaults faults) {
    this.faults = faults;
  }

  /**
   * Asks a script about every operation, before chance has its say. It is given names such as
   * "journal/FILE", and may crash the process.
   */
  public void intercept(Faults script) {
    this.script = script;
  }

  /** On a full disk, no file can grow. */
  public void setFull(boolean full) {
    this.full = full;
    mayHaveFailed |= full;
    directories.values().forEach(files -> files.setCapacity(full ? 0 : Long.MAX_VALUE));
    note(full ? "disk full" : "disk has room");
  }

  /** Whether the running process may have met an error, after which it writes no more. */
  public boolean mayHaveFailed() {
    return mayHaveFailed;
  }

  /** The files and directories whose recovered contents are not durable yet. */
  public List<String> unsyncedSinceOpening() {
    return mayHaveFailed ? List.of() : unsynced.atRisk();
  }

  /** Whether any of its files, past or present, has been damaged. */
  public boolean wasDamaged() {
    return damaged;
  }

  public long bytesUsed() {
    return directories.values().stream().mapToLong(MemoryDisk::bytesUsed).sum();
  }

  public void wipe() {
    erase(MemoryDisk::wipe);
    note("disk wiped");
  }

  /** Copies all files at one instant, as a volume snapshot would. The process may be up. */
  public Backup backUp() {
    Map<String, Map<String, byte[]>> copy = new TreeMap<>();
    withoutFaults((name, disk) -> copy.put(name, readAll(disk)));
    return new Backup(copy, directory(JOURNAL).fingerprint());
  }

  /** Puts the files back one by one, so that they are others than before. */
  public void restore(Backup backup) {
    erase(MemoryDisk::wipe);
    write(backup);
    note("old copy restored");
  }

  /** Turns the whole volume back, which no file shows. */
  public void rollBack(Backup backup) {
    erase(files -> files.rollBack(backup.fingerprint()));
    write(backup);
    note("volume rolled back");
  }

  private void write(Backup backup) {
    withoutFaults(
        (name, disk) -> writeAll(disk, backup.directories().getOrDefault(name, Map.of())));
  }

  /** Flips a bit in a synced journal frame, often the last. False if there is none yet. */
  public boolean flipJournalBit() {
    requireUnused();
    boolean flipped = journalWrites.flipBit(directory(JOURNAL), chance);
    if (flipped) {
      damaged = true;
      note("bit flipped");
    }
    return flipped;
  }

  /** The process may be up, as for all damage below. False if there is no frame yet. */
  public boolean damageLastFrame(Damage how) {
    boolean struck = journalWrites.damageLastFrame(directory(JOURNAL), how, chance);
    if (struck) {
      noteDamage("last frame: " + how.label());
    }
    return struck;
  }

  /** The files of one directory that are not empty. */
  public List<String> files(String directory) {
    return directory(directory).sizes().entrySet().stream()
        .filter(file -> file.getValue() > 0)
        .map(Map.Entry::getKey)
        .toList();
  }

  public void damage(String directory, String file, Damage how) {
    MemoryDisk files = directory(directory);
    how.strike(files, file, 0, Objects.requireNonNull(files.sizes().get(file), file), chance);
    noteDamage(directory + " file: " + how.label());
  }

  public void changeOwner() {
    directories.values().forEach(MemoryDisk::changeOwner);
    note("owner changed");
  }

  /** Deletes a whole directory. */
  public void vanish(String directory) {
    directory(directory).vanish();
    noteDamage(directory + " directory deleted");
  }

  /** The names of the files that the process has set aside. */
  public List<String> setAside() {
    return directories.values().stream()
        .flatMap(files -> files.movedAside().keySet().stream())
        .toList();
  }

  private void noteDamage(String what) {
    damaged = true;
    note(what);
  }

  Disk mount(String directory) {
    Disk disk = directory(directory).mount();
    return directory.equals(JOURNAL) ? journalWrites.watch(disk) : disk;
  }

  void suffer(Crash how) {
    mayHaveFailed = full;
    if (how == Crash.KILL) {
      unsynced.killed();
    } else {
      unsynced.lost();
    }
    for (MemoryDisk files : directories.values()) {
      switch (how) {
        case KILL -> files.killProcess();
        case POWER_CUT -> files.cutPower(chance);
      }
    }
  }

  private Outcome before(Operation operation, String file) {
    Outcome outcome = script.before(operation, file);
    if (outcome == Outcome.SUCCEED && operation != Operation.READ) {
      if (faults.crash() > 0 && operationsUntilPowerCut > 0 && --operationsUntilPowerCut == 0) {
        crash.accept(Crash.POWER_CUT);
      } else if (chance.happens(faults.crash() * weightOf(operation))) {
        crashNow();
      } else if (chance.happens(faults.failure())) {
        outcome = chance.pick(ERRORS);
      }
    }
    if (inUse.getAsBoolean() && outcome == Outcome.SUCCEED) {
      unsynced.performed(operation, file);
    }
    if (!inUse.getAsBoolean()) {
      simulation.counters().count("crash during a disk operation");
    } else if (outcome != Outcome.SUCCEED) {
      mayHaveFailed = true;
      note(outcome == Outcome.FAIL_YET_LAND ? "disk error that landed" : "disk error");
    } else if (operation == Operation.SYNC || operation == Operation.SYNC_DIRECTORY) {
      long latency = faults.latency().toNanos();
      simulation.occupyRunningLane(chance.nextLong(latency / 10, latency + 1));
      simulation.trace().record(Trace.Kind.WRITE, process, "sync", () -> file);
    }
    return outcome;
  }

  /** Crashes are aimed at the rare moments when a directory holds unsynced names. */
  private static double weightOf(Operation operation) {
    return switch (operation) {
      case SYNC_DIRECTORY -> 6;
      case SYNC -> 1;
      default -> 0.25;
    };
  }

  /** What a kill left unsynced is lost only if the power fails soon after the restart. */
  private void crashNow() {
    if (chance.happens(0.5)) {
      operationsUntilPowerCut = chance.nextInt(1, 12);
      crash.accept(Crash.KILL);
    } else {
      crash.accept(Crash.POWER_CUT);
    }
  }

  private void injectFaults() {
    directories.forEach(
        (name, files) ->
            files.setFaults((operation, file) -> before(operation, name + "/" + file)));
  }

  private interface DirectoryWork {
    void run(String name, Disk disk) throws IOException;
  }

  private void withoutFaults(DirectoryWork work) {
    try {
      for (var directory : directories.entrySet()) {
        directory.getValue().setFaults(Faults.NONE);
        work.run(directory.getKey(), directory.getValue().mount());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      injectFaults();
    }
  }

  private static Map<String, byte[]> readAll(Disk disk) throws IOException {
    Map<String, byte[]> contents = new TreeMap<>();
    for (String name : disk.list()) {
      try (Disk.File file = disk.open(name)) {
        byte[] bytes = new byte[Math.toIntExact(file.size())];
        file.read(0, ByteBuffer.wrap(bytes));
        contents.put(name, bytes);
      }
    }
    return contents;
  }

  private static void writeAll(Disk disk, Map<String, byte[]> contents) throws IOException {
    for (var entry : contents.entrySet()) {
      try (Disk.File file = disk.create(entry.getKey())) {
        file.write(0, ByteBuffer.wrap(entry.getValue()));
        file.sync();
      }
    }
    disk.syncDirectory();
  }

  private void erase(Consumer<MemoryDisk> how) {
    requireUnused();
    directories.values().forEach(how);
    journalWrites.forget();
    unsynced.lost();
  }

  private void requireUnused() {
    if (inUse.getAsBoolean()) {
      throw new IllegalStateException("crash " + process + " before changing its disk");
    }
  }

  private MemoryDisk directory(String name) {
    return Objects.requireNonNull(directories.get(name), name);
  }

  private void note(String fault) {
    simulation.record(Trace.Kind.NOTE, process, fault);
  }
}
