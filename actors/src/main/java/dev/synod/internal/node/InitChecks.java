package dev.synod.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.protocol.Codec;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import java.util.Objects;

/**
 * What {@code init} refuses, each with an {@link IllegalArgumentException} that gives the remedy.
 */
final class InitChecks {
  static final String BUILT_IN_PREFIX = "synod.";
  private static final int MAX_NAME_BYTES = 128;

  private InitChecks() {}

  static void checkName(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    if (name.isBlank()
        || bytes.length > MAX_NAME_BYTES
        || name.startsWith(BUILT_IN_PREFIX)
        || name.chars().anyMatch(Character::isISOControl)
        || !name.equals(new String(bytes, UTF_8))) {
      throw new IllegalArgumentException(
          "A machine's name takes 1 to %d bytes of printable text, and does not start with \"%s\""
              .formatted(MAX_NAME_BYTES, BUILT_IN_PREFIX));
    }
  }

  static void checkMachine(String name, StateMachine<?, ?, ?> machine, Codec codec) {
    if (machine.version() < 1) {
      throw new IllegalArgumentException(
          "The version of \"%s\" must be 1 or more, not %d".formatted(name, machine.version()));
    }
    if (machine instanceof StreamingStateMachine) {
      return;
    }
    try {
      Object empty = Objects.requireNonNull(machine.emptyState(), "emptyState returned null");
      codec.checkReadsBack(empty, codec.encode(empty));
    } catch (Codec.Failure e) {
      throw new IllegalArgumentException(
          "The state of \"%s\" needs a serializer that reads it back, for snapshots. %s"
              .formatted(name, e.getMessage()),
          e);
    }
  }
}
