package dev.synod.testkit.internal.workloads;

import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StreamingStateMachine;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * The machine that Synod is simulated with. Each reply is a hash of all commands so far, so any
 * lost, repeated or reordered command shows. Its state is large enough to travel in chunks, and
 * some of its events in pieces. Some commands set and cancel timers.
 */
public final class Chronicle implements StreamingStateMachine<String, String, String, String> {
  private static final int HASH_LENGTH = 16;
  private static final int KEPT = 2000;
  private static final int PIECE_LENGTH = 300;
  private static final String THROW = "throw";
  private static final String EMIT = "emit ";
  private static final String SCHEDULE = "schedule ";
  private static final String CANCEL = "cancel ";
  private static final List<String> KINDS =
      List.of("", "", EMIT, EMIT, EMIT, SCHEDULE, SCHEDULE, CANCEL);

  public static final Subject<String, String, String> SUBJECT =
      new Subject<>(
          () -> new Chronicle(1),
          Chronicle::command,
          Optional.of(random -> "read"),
          Optional.of(new Subject.Successor<>(() -> new Chronicle(2), Chronicle::command)));

  private final int version;

  private Chronicle(int version) {
    this.version = version;
  }

  private static String command(RandomGenerator random) {
    return random.nextInt(20) == 0
        ? THROW
        : KINDS.get(random.nextInt(KINDS.size()))
            + random.nextInt(1000)
            + "-".repeat(random.nextInt(4) * 80);
  }

  @Override
  public String emptyState() {
    return "0".repeat(HASH_LENGTH);
  }

  @Override
  public Applied<String, String> apply(
      String state, String command, MachineContext<String> context) {
    int choice = Math.floorMod((state.substring(0, HASH_LENGTH) + command).hashCode(), 1000);
    String key = "timer-" + choice % 4;
    if (command.startsWith(EMIT) || command.equals(THROW)) {
      for (int count = 0; count <= choice % 3; count++) {
        context.emit(
            context.lastOffset()
                + " at "
                + context.now()
                + "+".repeat(choice % 50 == 0 ? 3000 : choice % 90));
      }
    }
    if (command.startsWith(SCHEDULE) || command.equals(THROW)) {
      context.schedule(
          key,
          Duration.ofMillis(choice % 7 * 100L),
          choice % 10 == 0 ? THROW : KINDS.get(choice % KINDS.size()) + choice);
    } else if (command.startsWith(CANCEL)) {
      context.cancel(key);
    }
    return record(state, command, context.version());
  }

  @Override
  public int version() {
    return version;
  }

  @Override
  public String upgrade(String state, int from) {
    return record(state, "upgraded", from).state();
  }

  private static Applied<String, String> record(String state, String command, int inForce) {
    if (command.equals(THROW)) {
      throw new IllegalArgumentException("asked to throw");
    }
    long previous = HexFormat.fromHexDigitsToLong(state, 0, HASH_LENGTH);
    String hash =
        HexFormat.of().toHexDigits((previous + command.hashCode() + inForce) * 0x9E3779B97F4A7C15L);
    return Applied.of(
        hash + command + state.substring(HASH_LENGTH, Math.min(state.length(), KEPT)), hash);
  }

  @Override
  public String query(String state, String query) {
    return state.substring(0, HASH_LENGTH);
  }

  /** Each piece is the hash and some of the text. */
  @Override
  public Iterator<String> pieces(String state) {
    String hash = state.substring(0, HASH_LENGTH);
    return IntStream.iterate(
            HASH_LENGTH, from -> from <= state.length(), from -> from + PIECE_LENGTH)
        .mapToObj(
            from -> hash + state.substring(from, Math.min(state.length(), from + PIECE_LENGTH)))
        .iterator();
  }

  @Override
  public String addPiece(String state, String piece) {
    return piece.substring(0, HASH_LENGTH)
        + state.substring(HASH_LENGTH)
        + piece.substring(HASH_LENGTH);
  }
}
