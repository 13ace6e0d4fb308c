package dev.synod.testkit.internal.workloads;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.MachineContext;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** The context that the subject is given for one command. It notes what it is asked. */
final class Requests<C> implements MachineContext<C> {
  sealed interface Request {}

  record Emit(Payload event, long digest) implements Request {}

  record Schedule(String key, Duration delay, Payload command, long digest) implements Request {}

  record Cancel(String key) implements Request {}

  /** What the context says as the command begins. */
  record Given(int version, Instant now, long lastOffset) {}

  final Given given;
  private final SimulatedCluster cluster;
  private final List<Request> requests = new ArrayList<>();
  private int emitted;

  Requests(SimulatedCluster cluster, Given given) {
    this.cluster = cluster;
    this.given = given;
  }

  List<Request> all() {
    return requests;
  }

  /** In a form that is equal for equal requests, whatever their bytes. */
  List<String> summary() {
    return requests.stream()
        .map(
            request -> {
              if (request instanceof Emit emit) {
                return "emit #%x".formatted(emit.digest());
              }
              return request instanceof Schedule timer
                  ? "schedule %s in %s #%x".formatted(timer.key(), timer.delay(), timer.digest())
                  : "cancel " + ((Cancel) request).key();
            })
        .toList();
  }

  @Override
  public int version() {
    return given.version();
  }

  @Override
  public Instant now() {
    return given.now();
  }

  @Override
  public long lastOffset() {
    return given.lastOffset() + emitted;
  }

  @Override
  public void emit(Object event) {
    requests.add(new Emit(freeze(event), cluster.codec.digest(event).content()));
    emitted++;
  }

  @Override
  public void schedule(String key, Duration delay, C command) {
    requests.add(
        new Schedule(key, delay, freeze(command), cluster.codec.digest(command).content()));
  }

  @Override
  public void cancel(String key) {
    requests.add(new Cancel(key));
  }

  private Payload freeze(Object value) {
    try {
      cluster.codec.encodeReadable(value);
    } catch (Codec.Failure e) {
      cluster.violate(
          "%s is unreadable, so Synod would refuse it. %s", value, String.valueOf(e.getMessage()));
      throw e;
    }
    return new Values(cluster.codec).freeze(value);
  }
}
