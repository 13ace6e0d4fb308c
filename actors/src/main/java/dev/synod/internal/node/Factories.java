package dev.synod.internal.node;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Reasons;
import dev.synod.machine.StateMachine;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The factories of this node, by prefix. They are the user's code, so they run on a callback
 * thread, one machine at a time. Thread-safe.
 */
final class Factories {
  private static final Logger LOG = LoggerFactory.getLogger(Factories.class);

  @FunctionalInterface
  interface Factory extends Function<String, StateMachine<?, ?, ?>> {}

  private final Executor callbacks;
  private final Codec codec;
  private final Map<String, Factory> byPrefix = new ConcurrentSkipListMap<>();

  /** The first is being worked on. */
  private final Queue<Runnable> jobs = new ArrayDeque<>();

  Factories(Executor callbacks, Codec codec) {
    this.callbacks = callbacks;
    this.codec = codec;
  }

  /** A repeat keeps the first factory. */
  synchronized void add(String prefix, Factory factory) {
    for (String other : byPrefix.keySet()) {
      if (!other.equals(prefix) && (other.startsWith(prefix) || prefix.startsWith(other))) {
        throw new IllegalArgumentException(
            "The prefix \"%s\" overlaps \"%s\", which has a factory already"
                .formatted(prefix, other));
      }
    }
    byPrefix.putIfAbsent(prefix, factory);
  }

  Optional<Factory> of(String name) {
    return byPrefix.entrySet().stream()
        .filter(entry -> name.startsWith(entry.getKey()))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  /** Gives the group a machine, if it needs one and a factory covers its name. */
  void supply(Group group) {
    of(group.name)
        .filter(factory -> group.expectMachine())
        .ifPresent(factory -> enqueue(() -> make(factory, group)));
  }

  private void make(Factory factory, Group group) {
    try {
      StateMachine<?, ?, ?> machine =
          Objects.requireNonNull(factory.apply(group.name), "it returned null");
      InitChecks.checkMachine(group.name, machine, codec);
      group.hostIfVacant(machine);
    } catch (Throwable e) { // Code in Scala or Kotlin throws checked exceptions too.
      String reason = "Its factory failed: " + Reasons.describe(e);
      LOG.error("This voter cannot run \"{}\". {}", group.name, reason, e);
      group.cannotHost(reason);
    }
  }

  private synchronized void enqueue(Runnable job) {
    jobs.add(job);
    if (jobs.size() == 1) {
      callbacks.execute(() -> workFrom(job));
    }
  }

  private void workFrom(Runnable first) {
    for (Runnable job = first; job != null; job = next()) {
      job.run();
    }
  }

  private synchronized @Nullable Runnable next() {
    jobs.remove();
    return jobs.peek();
  }
}
