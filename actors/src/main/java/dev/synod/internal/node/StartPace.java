package dev.synod.internal.node;

import java.time.Duration;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Lets a few groups start at a time, and the next few once the protocol's thread has caught up. A
 * thousand at once would wait so long for each answer that their repeats took most of the thread,
 * and the machines that run already would wait with them. It belongs to {@link Stacks}.
 */
final class StartPace {
  static final int GROUPS_PER_TURN = 16;

  private static final Duration SHORT_QUEUE = Duration.ofMillis(2);
  private static final Duration PROBE_INTERVAL = Duration.ofMillis(10);

  /** A thread that is busy for good must not keep groups from starting. */
  private static final Duration LONGEST_WAIT = Duration.ofMillis(250);

  private record Probe() {}

  private record Echo(long sentAt) {}

  private StartPace() {}

  /** Says when the next turn has come, and stops. */
  static Behavior<?> awaitTurn(NodeContext node, Runnable next) {
    return Behaviors.<Object>setup(
        context -> {
          long began = node.peers().now();
          ActorRef<Object> self = context.getSelf();
          ActorRef<Echo> echo =
              context.spawnAnonymous(
                  Behaviors.receiveMessage(
                      sent -> {
                        self.tell(sent);
                        return Behaviors.same();
                      }),
                  node.protocolDispatcher());
          context.scheduleOnce(PROBE_INTERVAL, self, new Probe());
          return Behaviors.receiveMessage(
              input -> {
                long now = node.peers().now();
                if (!(input instanceof Echo back)) {
                  echo.tell(new Echo(now));
                } else if (now - back.sentAt() < SHORT_QUEUE.toNanos()
                    || now - began > LONGEST_WAIT.toNanos()) {
                  next.run();
                  return Behaviors.stopped();
                } else {
                  context.scheduleOnce(PROBE_INTERVAL, self, new Probe());
                }
                return Behaviors.same();
              });
        });
  }
}
