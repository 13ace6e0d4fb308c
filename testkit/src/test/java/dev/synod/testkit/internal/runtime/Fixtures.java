package dev.synod.testkit.internal.runtime;

import com.typesafe.config.ConfigFactory;
import java.time.Duration;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

final class Fixtures {
  static final Duration SECOND = Duration.ofSeconds(1);

  private static final ThreadLocal<SimulatedRuntime> RUNTIME =
      ThreadLocal.withInitial(() -> new SimulatedRuntime(ConfigFactory.empty()));

  private Fixtures() {}

  static Simulation begin(long seed, boolean keepTrace) {
    return RUNTIME.get().begin(seed, keepTrace);
  }

  static Behavior<String> receiver(Consumer<String> action) {
    return Behaviors.receiveMessage(
        message -> {
          action.accept(message);
          return Behaviors.same();
        });
  }

  static Behavior<String> ticker(Duration interval, Runnable action) {
    return Behaviors.withTimers(
        timers -> {
          timers.startTimerAtFixedRate("tick", interval);
          return receiver(tick -> action.run());
        });
  }
}
