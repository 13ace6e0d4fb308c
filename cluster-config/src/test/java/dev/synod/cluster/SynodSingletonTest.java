package dev.synod.cluster;

import static dev.synod.cluster.Nodes.TIMEOUT;
import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.cluster.SynodSingleton.Options;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pekko.actor.PoisonPill;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.AskPattern;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The API, over Artery and with no Pekko Cluster. Faults and timing are tested in the simulator.
 */
class SynodSingletonTest {
  private static Nodes nodes;

  record Ask(ActorRef<String> replyTo) implements Counter.Json {}

  @BeforeAll
  static void start(@TempDir Path directory) {
    nodes = new Nodes(directory, "synod.singleton.heartbeat-timeout = 1m", "a").start("a");
    nodes.start("worker", "pekko.cluster.roles = [worker]");
  }

  @AfterAll
  static void stop() {
    nodes.close();
  }

  @Test
  void aCleanShutdownMovesItWithALargerTokenAfterItsStopMessage() {
    String name = "tâche / 1";
    var farewell = new CompletableFuture<String>();
    ActorSystem<Void> leaver = nodes.start("leaver", "");
    var stop = new Ask(leaver.ignoreRef());
    SynodSingleton.get(leaver)
        .init(
            name,
            Options.<Ask>defaults().withStopMessage(stop),
            token ->
                Behaviors.receive(Ask.class)
                    .onMessageEquals(stop, () -> Behaviors.stopped(() -> farewell.complete("bye")))
                    .onAnyMessage(ask -> reply(ask, "leaver " + token))
                    .build());
    ActorRef<Ask> proxy = singletons("worker").proxy(name);
    String first = ask("worker", proxy);
    singletons("a").init(name, token -> answering("a " + token));

    nodes.stop("leaver");

    String second = ask("worker", proxy);
    assertThat(farewell).isCompleted();
    assertThat(first).startsWith("leaver ");
    assertThat(second).startsWith("a ");
    assertThat(tokenIn(second)).isGreaterThan(tokenIn(first));
    assertThat(result(nodes.synod("worker").leases(TIMEOUT)))
        .contains(
            new HeldLease(
                "synod.singleton/" + name,
                Optional.of(nodes.address("a")),
                OptionalLong.of(tokenIn(second)),
                Duration.ofMinutes(1)));
  }

  @Test
  void aRoleLimitsWhereItRunsAndEarlyMessagesWait() {
    Options<Ask> onWorkers = Options.<Ask>defaults().withRole("worker");
    ActorRef<Ask> proxy = singletons("a").init("limited", onWorkers, token -> answering("a"));
    CompletionStage<String> early =
        AskPattern.ask(proxy, Ask::new, TIMEOUT, nodes.system("a").scheduler());
    eventually().during(Duration.ofMillis(300)).until(() -> !early.toCompletableFuture().isDone());

    singletons("worker").init("limited", onWorkers, token -> answering("worker"));

    assertThat(result(early)).isEqualTo("worker");
  }

  @Test
  void aRepeatKeepsTheFirstBehaviorAndAFailedStartIsTriedAgain() {
    var starts = new AtomicInteger();
    ActorRef<Ask> proxy =
        singletons("a")
            .init(
                "repeated",
                token -> {
                  if (starts.incrementAndGet() == 1) {
                    throw new IllegalStateException("Not yet");
                  }
                  return answering("first");
                });

    assertThat(
            SynodSingleton.get(nodes.system("a").classicSystem())
                .<Ask>init("repeated", token -> answering("second")))
        .isEqualTo(proxy);
    eventually().until(() -> starts.get() == 2);
    assertThat(ask("a", proxy)).isEqualTo("first");
  }

  @Test
  void aNodeThatCannotStartItLeavesItToAnotherAndStillReachesIt() {
    Options<Ask> broken =
        Options.<Ask>defaults().withProps(DispatcherSelector.fromConfig("no-such-dispatcher"));
    long before = newToken("before");
    ActorRef<Ask> proxy = singletons("a").init("unstartable", broken, token -> answering("a"));
    var probes = new AtomicInteger();
    eventually()
        .alias("it has had the lease")
        .until(() -> newToken("probe" + probes.incrementAndGet()) > before + probes.get());

    singletons("worker").init("unstartable", token -> answering("worker"));

    assertThat(ask("a", proxy)).isEqualTo("worker");
  }

  @Test
  void aNodeWhoseProxyIsKilledLeavesItToAnother() {
    ActorRef<Ask> doomed = singletons("a").init("killed", token -> answering("a"));
    assertThat(ask("a", doomed)).isEqualTo("a");
    var started = new CompletableFuture<Long>();
    singletons("worker")
        .init(
            "killed",
            token -> {
              started.complete(token);
              return answering("worker");
            });

    Adapter.toClassic(doomed).tell(PoisonPill.getInstance(), null);

    assertThat(result(started)).isPositive();
  }

  private static long newToken(String name) {
    return tokenIn(ask("a", singletons("a").init(name, token -> answering("a " + token))));
  }

  @Test
  void anUnusableNameIsRefused() {
    for (String name : List.of("", "\uD800", "é".repeat(129))) {
      assertThatThrownBy(() -> singletons("a").proxy(name))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("1 to 256 bytes");
    }
  }

  private static SynodSingleton singletons(String node) {
    return SynodSingleton.get(nodes.system(node));
  }

  private static Behavior<Ask> answering(String answer) {
    return Behaviors.receiveMessage(ask -> reply(ask, answer));
  }

  private static Behavior<Ask> reply(Ask ask, String answer) {
    ask.replyTo().tell(answer);
    return Behaviors.same();
  }

  private static String ask(String node, ActorRef<Ask> proxy) {
    return result(AskPattern.ask(proxy, Ask::new, TIMEOUT, nodes.system(node).scheduler()));
  }

  private static long tokenIn(String answer) {
    return Long.parseLong(answer.substring(answer.indexOf(' ') + 1));
  }
}
