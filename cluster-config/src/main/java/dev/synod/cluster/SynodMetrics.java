package dev.synod.cluster;

import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.ClassicActorSystemProvider;

/**
 * Publishes {@link Synod#status()} to Micrometer, which the application must depend on itself.
 *
 * <pre>{@code
 * new SynodMetrics(system).bindTo(registry);
 * }</pre>
 *
 * <p>The status is sampled once a second, so calls pay nothing. Meters follow groups and voters as
 * they come and go, and are removed when the actor system ends.
 */
public final class SynodMetrics implements MeterBinder {
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private final ActorSystem system;
  private final Synod synod;

  /** The metrics of this system's node. */
  public SynodMetrics(ClassicActorSystemProvider system) {
    this.system = system.classicSystem();
    synod = Synod.get(system);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    var binding = new Binding(registry, synod);
    binding.sample();
    system
        .scheduler()
        .scheduleWithFixedDelay(INTERVAL, INTERVAL, binding::sample, system.dispatcher());
    system.registerOnTermination(binding::close);
  }

  private record Series(String name, Tags tags) {}

  private static Map<Series, Long> gaugesOf(NodeStatus status) {
    var values = new HashMap<Series, Long>();
    values.put(new Series("synod.ready", Tags.empty()), flag(status.ready()));
    values.put(
        new Series("synod.leader", Tags.empty()),
        flag(status.leader().isPresent() && status.leader().equals(status.nodeId())));
    values.put(
        new Series("synod.voting", Tags.empty()), flag(status.role() == NodeStatus.Role.VOTER));
    values.put(new Series("synod.voters", Tags.empty()), (long) status.voters().size());
    values.put(
        new Series("synod.storage.error", Tags.empty()), flag(status.storageError().isPresent()));
    for (GroupStatus group : status.groups()) {
      Tags tags = Tags.of("group", group.name());
      values.put(new Series("synod.group.epoch", tags), group.epoch());
      values.put(new Series("synod.group.decided", tags), group.decided());
      values.put(new Series("synod.group.applied", tags), group.applied());
      values.put(new Series("synod.group.pending", tags), (long) group.pendingCalls());
      values.put(new Series("synod.group.version", tags), (long) group.version());
      values.put(new Series("synod.group.problem", tags), flag(group.problem().isPresent()));
      group
          .lag()
          .forEach(
              (voter, slots) ->
                  values.put(new Series("synod.group.lag", tags.and("voter", voter)), slots));
    }
    return values;
  }

  private static long flag(boolean raised) {
    return raised ? 1 : 0;
  }

  /** The meters in one registry. */
  private static final class Binding {
    private final MeterRegistry registry;
    private final Synod synod;
    private final Map<Series, Meter> gauges = new HashMap<>();
    private final Meter droppedCounter;
    private volatile Map<Series, Long> values = Map.of();
    private volatile long dropped;
    private boolean closed;

    Binding(MeterRegistry registry, Synod synod) {
      this.registry = registry;
      this.synod = synod;
      droppedCounter =
          FunctionCounter.builder("synod.messages.dropped", this, binding -> binding.dropped)
              .register(registry);
    }

    synchronized void sample() {
      if (!closed) {
        NodeStatus status = synod.status();
        dropped = status.droppedMessages();
        show(gaugesOf(status));
      }
    }

    synchronized void close() {
      closed = true;
      registry.remove(droppedCounter);
      show(Map.of());
    }

    private void show(Map<Series, Long> latest) {
      values = latest;
      gauges.forEach(
          (series, gauge) -> {
            if (!latest.containsKey(series)) {
              registry.remove(gauge);
            }
          });
      gauges.keySet().retainAll(latest.keySet());
      latest.keySet().forEach(series -> gauges.computeIfAbsent(series, this::register));
    }

    private Meter register(Series series) {
      return Gauge.builder(series.name(), () -> values.getOrDefault(series, 0L))
          .tags(series.tags())
          .register(registry);
    }
  }
}
