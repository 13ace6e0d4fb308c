package dev.synod.testkit;

import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StateMachine;
import java.time.Duration;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A machine whose commands say what to ask of the context, in steps that are divided by ";". It
 * counts the commands that returned, and replies with the time.
 */
class Scripted implements StateMachine<Long, String, String> {
  private @Nullable MachineContext<String> kept;

  @Override
  public Long emptyState() {
    return 0L;
  }

  @Override
  public Applied<Long, String> apply(Long count, String command, MachineContext<String> context) {
    for (String step : command.split("; ", -1)) {
      take(step.split(" ", 4), context);
    }
    return Applied.of(count + 1, context.now().toString());
  }

  @Override
  public String query(Long count, String query) {
    return count.toString();
  }

  void emit(MachineContext<String> context, String event) {
    context.emit(event);
  }

  /** In a timer's command, "," stands for the ";" between steps. */
  private void take(String[] words, MachineContext<String> context) {
    switch (words[0]) {
      case "emit" -> emit(context, words[1]);
      case "emit-bytes" -> times(words[1], index -> context.emit("x".repeat(number(words[2]))));
      case "emit-unserializable" -> context.emit(new Object());
      case "emit-unreadable" -> context.emit("half of a pair: \ud800");
      case "schedule" ->
          context.schedule(
              words[1], Duration.ofMillis(Long.parseLong(words[2])), words[3].replace(',', ';'));
      case "schedule-many" ->
          times(
              words[1],
              index ->
                  context.schedule(
                      context.lastOffset() + "/" + index,
                      Duration.ofMillis(number(words[2])),
                      words[3]));
      case "tick" -> context.schedule("tick", Duration.ZERO, "tick");
      case "cancel" -> context.cancel(words[1]);
      case "keep-context" -> kept = context;
      case "throw" -> throw new IllegalStateException("asked to throw");
      case "overflow" -> throw new StackOverflowError();
      default -> {}
    }
  }

  MachineContext<String> keptContext() {
    return Objects.requireNonNull(kept);
  }

  private static void times(String count, IntConsumer step) {
    IntStream.range(0, number(count)).forEach(step);
  }

  private static int number(String text) {
    return Integer.parseInt(text);
  }
}
