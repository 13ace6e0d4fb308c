package dev.synod.testkit.internal.workloads;

import dev.synod.internal.digest.Digest;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.StateMachine;
import org.apache.pekko.util.ByteString;

/** Copies and compares what a machine takes and makes. */
record Values(Codec codec) {
  /** Stands for the reply of a call that threw. */
  static final Object THREW = "an exception";

  /** A serializer may return the state's own array, which the next command changes. */
  Payload freeze(Object value) {
    Payload live = codec.encode(value);
    return new Payload(
        live.serializer(), live.manifest(), ByteString.fromArrayUnsafe(live.bytes().toArray()));
  }

  @SuppressWarnings("unchecked") // A serializer gives back the type that it was given.
  <T> T copy(T value) {
    return (T) codec.decode(codec.encode(value));
  }

  @SuppressWarnings("unchecked")
  <S> boolean holds(StateMachine<S, ?, ?> machine, Payload stored, S state) {
    return agree(machine, (S) codec.decode(stored), state);
  }

  @SuppressWarnings("ReferenceEquality")
  <S> boolean agree(StateMachine<S, ?, ?> machine, S one, S other) {
    Object compared = machine.comparable(one);
    return compared == one
        ? one.equals(other) || codec.encode(one).equals(codec.encode(other))
        : Digest.of(compared).equals(Digest.of(machine.comparable(other)));
  }
}
