package dev.synod.benchmarks.node;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.zip.CRC32C;
import org.apache.pekko.Done;

/** A machine that counts and hashes its commands, and shows the harness its latest state. */
final class Tally implements StateMachine<Tally.State, Object, Object> {
  /** Bound to Pekko's Jackson serializer. */
  public interface Cbor {}

  public record State(long count, long hash, List<byte[]> kept) implements Cbor {}

  /** Grows the state by these bytes. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  public record Keep(byte[] bytes) implements Cbor {}

  /** A command as an application would write it. */
  public record Order(long id, String customer, String item, int quantity) implements Cbor {}

  public record Receipt(long order, long position) implements Cbor {}

  private final AtomicReference<State> latest = new AtomicReference<>(emptyState());
  private final AtomicLong appliedInThisRun = new AtomicLong();

  @Override
  public State emptyState() {
    return new State(0, 0, new ArrayList<>());
  }

  @Override
  public Applied<State, Object> apply(State state, Object command) {
    if (command instanceof Order order) {
      return Applied.of(count(state, order.id()), new Receipt(order.id(), state.count()));
    }
    if (command instanceof Keep keep) {
      state.kept().add(keep.bytes());
      return Applied.of(count(state, keep.bytes().length), Done.done());
    }
    return Applied.of(count(state, ByteBuffer.wrap((byte[]) command).getLong()), Done.done());
  }

  @Override
  public Object query(State state, Object query) {
    latest.setRelease(state);
    return state.count();
  }

  /** The state at the last call. A restored snapshot shows only with the next one. */
  State latest() {
    return Objects.requireNonNull(latest.get());
  }

  /** Unlike the count of the state, this leaves out what came in a snapshot. */
  long appliedInThisRun() {
    return appliedInThisRun.get();
  }

  /** Covers the whole state and the order of the commands. Call it only at rest. */
  long digest() {
    State state = latest();
    var kept = new CRC32C();
    state.kept().forEach(kept::update);
    return 31 * state.hash() + kept.getValue();
  }

  private State count(State state, long mark) {
    var next = new State(state.count() + 1, 31 * state.hash() + mark, state.kept());
    appliedInThisRun.setRelease(appliedInThisRun.getPlain() + 1);
    latest.setRelease(next);
    return next;
  }
}
