package dev.synod.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.builtin.keyvalue.KeyValueMachine;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.protocol.Codec;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import java.util.Objects;

/** Which names and machines are refused, each with an exception that gives the remedy. */
final class InitChecks {
  private static final String BUILT_IN_PREFIX = "synod.";
  private static final int MAX_NAME_BYTES = 128;

  private InitChecks() {}

  static void checkName(String name) {
    if (!isUsable(name) || name.startsWith(BUILT_IN_PREFIX)) {
      throw unusable();
    }
  }

  static void checkPrefix(String prefix) {
    if (!isUsable(prefix)
        || prefix.startsWith(BUILT_IN_PREFIX)
        || BUILT_IN_PREFIX.startsWith(prefix)) {
      throw new IllegalArgumentException(
          "A prefix takes 1 to %d bytes of printable text, and does not overlap \"%s\""
              .formatted(MAX_NAME_BYTES, BUILT_IN_PREFIX));
    }
  }

  static void checkMember(String prefix, String name) {
    if (!isUsable(name)) {
      throw unusable();
    }
    if (!name.startsWith(prefix)) {
      throw new IllegalArgumentException(
          "\"%s\" does not start with \"%s\". Give the whole name.".formatted(name, prefix));
    }
  }

  static void checkStoreName(String name) {
    if (name.isBlank() || !isUsable(KeyValueMachine.NAME_PREFIX + name)) {
      throw new IllegalArgumentException(
          "A store's name takes 1 to %d bytes of printable text"
              .formatted(MAX_NAME_BYTES - KeyValueMachine.NAME_PREFIX.length()));
    }
  }

  static void checkDeletable(String name) {
    if (!isUsable(name)) {
      throw new NotAppliedException(String.valueOf(unusable().getMessage()));
    }
    if (Roster.isBuiltIn(name)) {
      throw new NotAppliedException(
          "\"%s\" is part of Synod, and cannot be deleted".formatted(name));
    }
  }

  private static boolean isUsable(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    return !name.isBlank()
        && bytes.length <= MAX_NAME_BYTES
        && name.chars().noneMatch(Character::isISOControl)
        && name.equals(new String(bytes, UTF_8));
  }

  private static IllegalArgumentException unusable() {
    return new IllegalArgumentException(
        "A machine's name takes 1 to %d bytes of printable text, and does not start with \"%s\""
            .formatted(MAX_NAME_BYTES, BUILT_IN_PREFIX));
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
