package dev.synod.testkit.internal.workloads;

import dev.synod.internal.Tuning;
import dev.synod.internal.client.MachineClient;
import dev.synod.internal.events.EventReader;
import dev.synod.internal.events.Page;
import dev.synod.machine.EventsExpiredException;
import dev.synod.machine.MachineRef;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Reads the subject's events at any node, quickly and slowly, and holds each to the timeline. */
final class Watchers {
  private static final int MOST = 12;

  /** More than a block takes for one event, beside its bytes. */
  private static final int EVENT_OVERHEAD_BYTES = 200;

  /**
   * Only the largest buffer of a node loses events for lack of memory, and it has fewer than this.
   */
  private static final int BUFFERS = 16;

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final Timeline timeline;
  private final List<Watcher> open = new ArrayList<>();

  /** How far the last reader came that lost its process. */
  private long checkpoint;

  Watchers(SimulatedCluster cluster, Timeline timeline) {
    this.cluster = cluster;
    this.timeline = timeline;
    chance = cluster.simulation.chance().fork();
  }

  /** Opens a reader, closes one, or does nothing. */
  void act(SimulatedNode.Running at, MachineRef<?, ?> machine) {
    if (!open.isEmpty() && chance.happens(0.03)) {
      Watcher leaving = open.remove(chance.nextInt(open.size()));
      leaving.at.run(leaving.reader::close);
    } else if (!timeline.events().isEmpty() && chance.happens(0.2)) {
      long any = chance.nextInt(timeline.events().size() + 1);
      watch(
          at, machine, chance.pick(List.of(0L, checkpoint, any, (long) timeline.events().size())));
    }
  }

  void watch(SimulatedNode.Running at, MachineRef<?, ?> machine, long after) {
    for (Watcher watcher : List.copyOf(open)) {
      if (!watcher.at.home.isAlive()) {
        checkpoint = watcher.offset;
        open.remove(watcher);
      }
    }
    if (open.size() < MOST && at.home.isAlive()) {
      var watcher = new Watcher(at, (MachineClient<?, ?>) machine, after);
      open.add(watcher);
      watcher.reader.want(after);
    }
  }

  /** Whether every reader at that node has had all events so far. */
  boolean haveCaughtUp(SimulatedNode.Running at) {
    return open.stream()
        .noneMatch(watcher -> watcher.at.equals(at) && watcher.offset < timeline.events().size());
  }

  private boolean mayHaveExpired() {
    long bytes =
        timeline.events().stream()
            .mapToLong(emit -> emit.event().weight() + EVENT_OVERHEAD_BYTES)
            .sum();
    return exceedsRetention(cluster.tuning, bytes);
  }

  /** Whether a voter may have dropped some of a machine's events, if all take so much. */
  static boolean exceedsRetention(Tuning tuning, long bytes) {
    return bytes > tuning.eventRetentionBytes() || bytes > tuning.eventMemoryBytes() / BUFFERS;
  }

  private final class Watcher implements EventReader.Listener {
    final SimulatedNode.Running at;
    final EventReader reader;
    private final Duration longestPause = Duration.ofMillis(chance.happens(0.3) ? 800 : 0);
    long offset;

    Watcher(SimulatedNode.Running at, MachineClient<?, ?> machine, long after) {
      this.at = at;
      offset = after;
      reader = machine.events().open(this);
    }

    @Override
    public void page(Page page) {
      if (!at.home.isAlive()) {
        return;
      }
      if (page.after() != offset || page.last() > timeline.events().size()) {
        cluster.violate(
            "A reader at %s has had offset %d, and gets %d to %d of %d events",
            at.name(), offset, page.after() + 1, page.last(), timeline.events().size());
        return;
      }
      while (offset < page.last()) {
        Requests.Emit emitted = timeline.events().get((int) offset++);
        Object read = page.event(offset);
        cluster.count(cluster.node(at.name()).isClient() ? "event read at a client" : "event read");
        if (cluster.codec.digest(read).content() != emitted.digest()) {
          cluster.violate(
              "A reader at %s gets %s at offset %d, where %s was emitted",
              at.name(), read, offset, cluster.codec.decode(emitted.event()));
        }
      }
      cluster.simulation.after(
          longestPause.isZero() ? longestPause : chance.between(Duration.ZERO, longestPause),
          () -> at.run(() -> reader.want(offset)));
    }

    @Override
    public void failed(RuntimeException cause) {
      open.remove(this);
      if (cause instanceof EventsExpiredException expired
          && expired.afterOffset() == offset
          && expired.retainedAfter() > offset
          && mayHaveExpired()) {
        cluster.count("reader fell behind the retention");
      } else if (at.home.isAlive()) {
        cluster.violate("A reader at %s fails after offset %d with %s", at.name(), offset, cause);
      }
    }
  }
}
