package dev.synod.internal.replica;

import dev.synod.internal.digest.Digest;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.Applied;
import dev.synod.machine.StreamingStateMachine;
import java.util.Objects;
import org.apache.pekko.serialization.Serialization;

/** A user's machine with its present state. Only it and its encodings call the user's code. */
@SuppressWarnings("unchecked") // The machine's own callers and snapshots made these values.
final class RunningMachine<S, C, R> {
  private final HostedMachine<S, C, R> hosted;
  private final Codec codec;
  private S state;

  RunningMachine(HostedMachine<S, C, R> hosted, Codec codec) {
    this.hosted = hosted;
    this.codec = codec;
    state = hosted.machine().emptyState();
  }

  /** Throws if the command cannot be decoded: other replicas may apply it, so none may skip it. */
  Outcome apply(Payload payload) {
    C command = (C) codec.decode(payload);
    try {
      Applied<S, R> applied = hosted.machine().apply(state, command);
      state = applied.state();
      return new Outcome.Returned(applied.reply());
    } catch (Exception | AssertionError e) {
      return new Outcome.Thrown(e);
    }
  }

  Outcome query(Payload payload) {
    try {
      R reply = hosted.machine().query(state, (C) codec.decode(payload));
      return new Outcome.Returned(Objects.requireNonNull(reply, "a reply must not be null"));
    } catch (OutOfMemoryError fatal) {
      throw fatal;
    } catch (Exception | Error e) {
      return new Outcome.Thrown(e);
    }
  }

  boolean streams() {
    return hosted.machine() instanceof StreamingStateMachine;
  }

  /** No command may be applied while the result is in use. */
  StateEncoding encode(Serialization serialization) {
    return streams()
        ? new PiecewiseEncoding<>(streaming(), state, codec)
        : JacksonEncoding.of(state, codec, serialization)
            .orElseGet(() -> new SerializerEncoding(state, codec));
  }

  /** The digest that a snapshot of the present state would hold. */
  Digest digest() {
    return streams()
        ? new PiecewiseEncoding<>(streaming(), state, codec).digest()
        : codec.digest(state);
  }

  void reset() {
    state = hosted.machine().emptyState();
  }

  void restore(Payload whole) {
    state = (S) codec.decode(whole);
  }

  void restorePiece(Payload piece) {
    state = PiecewiseEncoding.add(streaming(), state, codec.decode(piece));
  }

  private StreamingStateMachine<S, C, R, ?> streaming() {
    if (hosted.machine() instanceof StreamingStateMachine<S, C, R, ?> streaming) {
      return streaming;
    }
    throw new IllegalStateException(
        "The snapshot is in pieces, so %s must be a StreamingStateMachine"
            .formatted(hosted.machine().getClass().getName()));
  }

  void publish() {
    hosted.observer().accept(state);
  }
}
