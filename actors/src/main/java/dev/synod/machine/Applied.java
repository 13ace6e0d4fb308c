package dev.synod.machine;

import java.util.Objects;

/** The outcome of one command: the machine's next state, and the caller's reply. */
public record Applied<S, R>(S state, R reply) {
  public Applied {
    Objects.requireNonNull(state, "a machine's state must not be null");
    Objects.requireNonNull(reply, "a reply must not be null; use Done for no reply");
  }

  public static <S, R> Applied<S, R> of(S newState, R reply) {
    return new Applied<>(newState, reply);
  }
}
