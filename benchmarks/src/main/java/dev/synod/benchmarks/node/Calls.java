package dev.synod.benchmarks.node;

import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import dev.synod.machine.MachineRef;
import dev.synod.machine.RequestId;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.coordination.lease.javadsl.Lease;
import org.apache.pekko.coordination.lease.javadsl.LeaseProvider;

/** Synod's features as operations for a load. Each fails if its answer is wrong. */
public final class Calls {
  private static final Duration TIMEOUT = SynodAdapter.TIMEOUT;

  private final ActorSystem<?> system;
  private final List<MachineRef<Object, Object>> machines;
  private final MachineRef<Object, Object> first;
  private final String prefix = UUID.randomUUID().toString().substring(0, 8) + "-";
  private final Queue<Lease> held = new ConcurrentLinkedQueue<>();
  private final AtomicLong sequence = new AtomicLong();

  Calls(ActorSystem<?> system, List<MachineRef<Object, Object>> machines) {
    this.system = system;
    this.machines = machines;
    first = machines.get(0);
  }

  /** Asks each machine in turn. */
  public Operation askAll() {
    return payload ->
        machines.get((int) (sequence.getAndIncrement() % machines.size())).ask(payload, TIMEOUT);
  }

  public Operation askWithId() {
    return payload -> first.ask(RequestId.of(freshName()), payload, TIMEOUT);
  }

  public Operation askWithRecords() {
    return payload -> {
      long id = sequence.getAndIncrement();
      return first
          .ask(new Tally.Order(id, "customer-" + id % 1000, "window seat", 2), TIMEOUT)
          .thenAccept(receipt -> expect(id, ((Tally.Receipt) receipt).order()));
    };
  }

  /** Adds each payload to the state. */
  public Operation keep() {
    return payload -> first.ask(new Tally.Keep(payload), TIMEOUT);
  }

  public Operation query(long expectedCount) {
    return payload ->
        first.query("count", TIMEOUT).thenAccept(count -> expect(expectedCount, count));
  }

  /** Decides a new name each time. */
  public Operation decide() {
    Synod synod = Synod.get(system);
    return payload -> {
      String name = freshName();
      return synod
          .decide(DecisionKey.create(String.class, name), name, TIMEOUT)
          .thenAccept(decided -> expect(name, decided));
    };
  }

  /** Acquires a new lease each time, and goes on holding it. */
  public Operation hold() {
    return payload -> {
      Lease lease = newLease();
      held.add(lease);
      return lease.acquire().thenAccept(acquired -> expect(true, acquired));
    };
  }

  /** Releases one lease of {@link #hold} each time, which must not have been lost. */
  public Operation releaseHeld() {
    return payload -> {
      Lease lease = held.remove();
      expect(true, lease.checkLease());
      return lease.release().thenAccept(released -> expect(true, released));
    };
  }

  /** Acquires and releases one of as many leases as there are calls in flight. */
  public Operation acquireAndRelease() {
    Queue<Lease> free = new ConcurrentLinkedQueue<>();
    return payload -> {
      Lease lease = Objects.requireNonNullElseGet(free.poll(), this::newLease);
      return lease
          .acquire()
          .thenAccept(acquired -> expect(true, acquired))
          .thenCompose(acquired -> lease.release())
          .thenAccept(released -> expect(true, released))
          .thenRun(() -> free.add(lease));
    };
  }

  private Lease newLease() {
    return LeaseProvider.get(system).getLease(freshName(), "synod.lease", prefix);
  }

  private String freshName() {
    return prefix + sequence.getAndIncrement();
  }

  private static void expect(Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new IllegalStateException("Expected " + expected + " but got " + actual);
    }
  }
}
