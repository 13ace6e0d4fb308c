package dev.synod.internal.client;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Picks the replica to send to: the best one that has not let this caller down lately. */
final class Route {
  private static final long AVOID_NANOS = Duration.ofSeconds(5).toNanos();

  private final Replicas replicas;
  private final LongSupplier clock;
  private final Map<String, Long> avoidedSince = new HashMap<>();
  private @Nullable String target;

  Route(Replicas replicas, LongSupplier clock) {
    this.replicas = replicas;
    this.clock = clock;
  }

  /** Returns whether that changed the target. */
  boolean update() {
    long now = clock.getAsLong();
    avoidedSince.values().removeIf(since -> now - since > AVOID_NANOS);
    List<String> candidates = replicas.candidates();
    if (avoidedSince.keySet().containsAll(candidates)) {
      avoidedSince.clear();
    }
    String old = target;
    target = candidates.stream().filter(c -> !avoidedSince.containsKey(c)).findFirst().orElse(null);
    return !Objects.equals(old, target);
  }

  /** Returns whether any candidate is left that has not been tried. */
  boolean avoidTarget() {
    if (target != null) {
      avoidedSince.put(target, clock.getAsLong());
    }
    return !avoidedSince.keySet().containsAll(replicas.candidates());
  }

  /** A caller that waits longer at each would be back at the first before it has tried the last. */
  long longestWaitNanos() {
    return AVOID_NANOS / Math.max(5, replicas.candidates().size() + 1);
  }

  void forgive() {
    avoidedSince.clear();
  }

  boolean leadsTo(ProcessId voter) {
    return target != null && target.equals(replicas.addressOf(voter));
  }

  boolean isLocal() {
    return Submit.LOCAL.equals(target);
  }

  void send(Batch batch, boolean resent) {
    if (target != null) {
      replicas.submit(target, batch, resent);
    }
  }
}
