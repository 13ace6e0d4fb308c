package dev.synod.cluster.internal.backup;

import dev.synod.internal.client.MachineClient;
import dev.synod.internal.membership.GroupIds;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.node.BackupSource.BackupChunk;
import dev.synod.internal.node.Backups;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.machine.NotAppliedException;
import dev.synod.paxos.ProcessId;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.zip.CRC32C;

/** Writes one backup, a machine at a time, on a thread of its own. */
public final class BackupJob {
  /** Without a majority no time would do, and the caller's timeout may be hours. */
  private static final Duration ROSTER_PATIENCE = Duration.ofSeconds(15);

  /** A voter may refuse for a moment, as in an election. */
  private static final int ROUNDS = 6;

  private static final Duration PAUSE = Duration.ofMillis(500);

  @FunctionalInterface
  public interface Listener {
    void progressed(int machinesDone, int machines, long bytes);
  }

  private final Backups node;
  private final Optional<String> survivor;
  private final long deadline;
  private final Listener listener;
  private int done;
  private int machines;

  private BackupJob(Backups node, Optional<String> survivor, long deadline, Listener listener) {
    this.node = node;
    this.survivor = survivor;
    this.deadline = deadline;
    this.listener = listener;
  }

  /** With a survivor, it asks only that voter, and needs no majority. */
  public static CompletableFuture<BackupFile.Contents> start(
      Backups node, Path file, Optional<String> survivor, Duration timeout, Listener listener) {
    var result = new CompletableFuture<BackupFile.Contents>();
    Runnable work =
        () -> {
          try {
            long deadline = MachineClient.deadline(System::nanoTime, timeout);
            result.complete(new BackupJob(node, survivor, deadline, listener).write(file));
          } catch (Throwable e) { // The listener is the user's code.
            result.completeExceptionally(e);
          }
        };
    var thread = new Thread(work, "synod-backup");
    thread.setDaemon(true);
    thread.start();
    return result;
  }

  private BackupFile.Contents write(Path file) throws IOException, InterruptedException {
    try (var writer = new BackupFile.Writer(file)) {
      Instant began = Instant.now();
      Roster roster = roster();
      writer.begin(roster.clusterName(), began, survivor);
      List<String> groups =
          roster.groups().keySet().stream().filter(id -> !id.equals(Roster.ROSTER_GROUP)).toList();
      machines = groups.size();
      for (String group : groups) {
        copyFromAny(group, writer);
        listener.progressed(++done, machines, writer.position());
      }
      return writer.finish();
    } catch (TimeoutException e) {
      throw new NotAppliedException(
          "The backup timed out after %d of %d machines".formatted(done, machines), e);
    }
  }

  private Roster roster() throws InterruptedException {
    long limit = System.nanoTime() + Math.min(ROSTER_PATIENCE.toNanos(), nanosLeft());
    if (survivor.isEmpty()) {
      try {
        return await(node.freshRoster(), limit - System.nanoTime());
      } catch (TimeoutException e) {
        throw new NotAppliedException("No backup was taken: no majority of voters has answered", e);
      }
    }
    // Each voter that answers may bring a newer roster than the one before.
    do {
      Thread.sleep(PAUSE.toMillis());
    } while (sources().isEmpty() && System.nanoTime() - limit < 0);
    return node.knownRoster()
        .filter(known -> !sources().isEmpty())
        .orElseThrow(
            () -> new NotAppliedException("No voter %s is known".formatted(survivor.orElse(""))));
  }

  private List<ProcessId> sources() {
    return node.sources().stream()
        .filter(voter -> survivor.map(voter.name()::equals).orElse(true))
        .toList();
  }

  private void copyFromAny(String group, BackupFile.Writer writer)
      throws IOException, InterruptedException, TimeoutException {
    var refusals = new TreeMap<String, String>();
    long start = writer.position();
    for (int round = 0; round < ROUNDS; round++) {
      for (ProcessId voter : sources()) {
        try {
          copy(voter, group, writer);
          return;
        } catch (NotAppliedException refused) {
          refusals.put(voter.name(), "Voter " + voter + ": " + refused.getMessage());
          writer.dropFrom(start);
        }
        if (node.knownRoster().orElseThrow().hasDeleted(group)) {
          return;
        }
      }
      Thread.sleep(PAUSE.toMillis());
    }
    throw new NotAppliedException(
        "No backup was taken, since no voter gave the state of \"%s\". %s"
            .formatted(GroupIds.nameOf(group), String.join(" ", refusals.values())));
  }

  private void copy(ProcessId voter, String group, BackupFile.Writer writer)
      throws IOException, InterruptedException, TimeoutException {
    try (Backups.Copy copy = node.copy(voter, group, survivor.isEmpty())) {
      BackupChunk chunk = await(copy.read(0), nanosLeft());
      Snapshot header = chunk.header().orElseThrow();
      long size = chunk.size();
      writer.beginMachine(GroupIds.nameOf(group), header, size);
      var checksum = new CRC32C();
      for (long offset = 0; offset < size; offset += chunk.bytes().size()) {
        if (offset > 0) {
          listener.progressed(done, machines, writer.position());
          chunk = await(copy.read(offset), nanosLeft());
        }
        if (!chunk.header().orElseThrow().equals(header)) {
          throw new NotAppliedException("It has gone over to another snapshot.");
        }
        chunk.bytes().getByteBuffers().forEach(checksum::update);
        writer.write(chunk.bytes());
      }
      int found = (int) checksum.getValue();
      if (header.summary().filter(says -> says.checksum() != found).isPresent()) {
        throw new NotAppliedException("Its snapshot fails the checksum.");
      }
    }
  }

  private long nanosLeft() {
    return deadline - System.nanoTime();
  }

  private static <T> T await(CompletableFuture<T> step, long nanos)
      throws InterruptedException, TimeoutException {
    try {
      return step.get(nanos, TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw new NotAppliedException(
          String.valueOf(Objects.requireNonNull(e.getCause()).getMessage()), e);
    } finally {
      step.cancel(false);
    }
  }
}
