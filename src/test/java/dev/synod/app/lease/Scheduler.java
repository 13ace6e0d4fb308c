package dev.synod.app.lease;

import dev.synod.cluster.Synod;
import dev.synod.cluster.SynodSingleton;
import java.time.Duration;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** An actor that writes to a {@link TokenStore} for as long as it runs. */
final class Scheduler {
  private static final Duration INTERVAL = Duration.ofMillis(50);

  private Scheduler() {}

  static Behavior<String> create(long token, String job, TokenStore store) {
    return Behaviors.setup(
        context -> {
          String node = Synod.get(context.getSystem()).status().nodeId().orElse("client");
          return Behaviors.withTimers(
              timers -> {
                timers.startTimerWithFixedDelay("work", INTERVAL);
                return Behaviors.receiveMessage(
                    message -> {
                      store.write(job, node, token);
                      return Behaviors.same();
                    });
              });
        });
  }

  /** For a singleton or an entity of Pekko's. */
  static Behavior<String> underPekko(String job, TokenStore store) {
    return Behaviors.setup(
        context -> {
          long token = Synod.get(context.getSystem()).fencingToken(context.getSelf()).orElseThrow();
          return create(token, job, store);
        });
  }

  static ActorRef<String> init(ActorSystem<?> system, TokenStore store) {
    return SynodSingleton.get(system).init("scheduler", token -> create(token, "job", store));
  }
}
