package dev.synod.benchmarks.node;

import dev.synod.cluster.Synod;
import dev.synod.machine.MachineRef;
import dev.synod.status.GroupStatus;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.pekko.Done;

/** One node's {@link Archive}. Each method waits for its calls, one at a time. */
public final class ArchiveHandle {
  private static final String NAME = "archive";
  private static final Duration TIMEOUT = Duration.ofMinutes(4);

  private static final long MOST_CHUNKS = Runtime.getRuntime().maxMemory() >> 15;

  @SuppressWarnings("UnusedVariable") // Or the compiler may leave the allocation out.
  private byte[] garbage = {};

  private final Synod synod;
  private final Archive.Shape shape;
  private final MachineRef<Object, Long> archive;

  ArchiveHandle(Synod synod, Archive.Shape shape) {
    this.synod = synod;
    this.shape = shape;
    archive = synod.init(NAME, Archive.of(shape));
  }

  public Done grow(int mib) {
    return repeat(mib, shape);
  }

  /** Allocates until the next collection, which moves what the last commands have added. */
  public Done collectYoung() {
    var canary = new WeakReference<>(new Object());
    for (int chunk = 0; chunk < MOST_CHUNKS && !canary.refersTo(null); chunk++) {
      garbage = new byte[32 << 10];
    }
    return Done.done();
  }

  public Done lengthenLog(int mib) {
    return repeat(8 * mib, new byte[128 << 10]);
  }

  public long hash() {
    return archive.query("hash", TIMEOUT).toCompletableFuture().join();
  }

  public long appliedSlots() {
    return status().map(GroupStatus::applied).orElse(0L);
  }

  private Optional<GroupStatus> status() {
    return synod.status().groups().stream().filter(group -> group.name().equals(NAME)).findFirst();
  }

  private Done repeat(int times, Object command) {
    IntStream.range(0, times)
        .forEach(i -> archive.ask(command, TIMEOUT).toCompletableFuture().join());
    return Done.done();
  }
}
