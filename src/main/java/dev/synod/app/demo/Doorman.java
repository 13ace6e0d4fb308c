package dev.synod.app.demo;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.app.local.Polling;
import dev.synod.cluster.Synod;
import dev.synod.cluster.SynodSingleton;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** A singleton that tells whoever asks where it runs. */
final class Doorman {
  private static final Duration ASK_TIMEOUT = Duration.ofMillis(100);

  record Post(String node, long token) {}

  private Doorman() {}

  /** Offers this node to run it. */
  static void stand(LocalNode node) {
    node.get(system -> doorman(system) != null);
  }

  /** Asks through this node's proxy until an answer comes. */
  static Post find(LocalNode through) {
    String[] words =
        new Polling(Duration.ofMillis(1), LocalCluster.PATIENCE)
            .awaitValue(
                "the singleton to answer",
                () ->
                    Optional.of(through.call(Doorman::ask).join())
                        .filter(answer -> !answer.isEmpty()))
            .split(" ", -1);
    return new Post(words[0], Long.parseLong(words[1]));
  }

  private static CompletionStage<String> ask(ActorSystem<?> system) {
    return AskPattern.<ActorRef<String>, String>ask(
            doorman(system), replyTo -> replyTo, ASK_TIMEOUT, system.scheduler())
        .exceptionally(unanswered -> "");
  }

  private static ActorRef<ActorRef<String>> doorman(ActorSystem<?> system) {
    String node = Synod.get(system).status().nodeId().orElseThrow();
    return SynodSingleton.get(system)
        .init(
            "doorman",
            token ->
                Behaviors.receiveMessage(
                    replyTo -> {
                      replyTo.tell(node + " " + token);
                      return Behaviors.same();
                    }));
  }
}
