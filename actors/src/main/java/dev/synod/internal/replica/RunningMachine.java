package dev.synod.internal.replica;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.Applied;
import java.util.Objects;

/** A user's machine with its present state. The only place that calls the user's code. */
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

  Payload save() {
    return codec.encode(state);
  }

  void restore(Payload saved) {
    state = (S) codec.decode(saved);
  }

  void publish() {
    hosted.observer().accept(state);
  }
}
