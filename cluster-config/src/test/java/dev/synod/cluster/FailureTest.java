package dev.synod.cluster;

import static dev.synod.cluster.Nodes.TIMEOUT;
import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.cluster.Counter.Add;
import dev.synod.cluster.Counter.Total;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.status.NodeStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.remote.artery.QuarantinedEvent;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Voters that stop and return. Where no timeout may explain a new leader, it is an hour long. */
class FailureTest {
  private static final DecisionKey<String> FIRST = DecisionKey.create(String.class, "first");
  private static final DecisionKey<String> SECOND = DecisionKey.create(String.class, "second");
  private static final Duration BRIEF = Duration.ofMillis(200);
  private static final String NO_TIMEOUT = "synod.suspect-after = 1h\n";
  private static final String NO_HAND_OVER =
      "pekko.coordinated-shutdown.run-by-actor-system-terminate = off\n";

  @TempDir Path root;

  @Test
  void fiveVotersSurviveTwoDeadLeadersAndRememberAfterAllRestart() {
    try (var nodes = new Nodes(root, NO_TIMEOUT + NO_HAND_OVER, "a", "b", "c", "d", "e")) {
      nodes.startVoters();
      result(nodes.synod(nodes.leader()).decide(FIRST, "one", TIMEOUT));

      // Only the closed connection tells the others.
      nodes.awaitRoutes(NodeStatus.Route.LINK);
      nodes.stop(nodes.leader());
      nodes.stop(nodes.leader());
      String third = nodes.leader();
      assertThat(result(nodes.synod(third).decide(SECOND, "two", TIMEOUT))).isEqualTo("two");

      String survivor = nodes.followers().get(0);
      nodes.stop(third);
      var readiness = new SynodReadinessCheck(nodes.system(survivor).classicSystem());
      eventually().until(() -> !result(readiness.get()));
      var late = DecisionKey.create(String.class, "late");
      assertThatThrownBy(() -> result(nodes.synod(survivor).decide(late, "x", BRIEF)))
          .cause()
          .isInstanceOfAny(OutcomeUnknownException.class, NotAppliedException.class);
      assertThatThrownBy(() -> result(nodes.synod(survivor).statusOf(third, BRIEF)))
          .hasCauseInstanceOf(TimeoutException.class)
          .hasMessageContaining("did not answer");

      nodes.close();
      nodes.start(third);
      assertThat(result(nodes.synod(third).decision(FIRST))).contains("one");
      assertThat(result(nodes.synod(third).decision(SECOND))).contains("two");
    }
  }

  @Test
  void aStoppingLeaderHandsOverAndFinishesItsCalls() {
    String settings = NO_TIMEOUT + "synod.watch-connections = off";
    try (var nodes = new Nodes(root, settings, "a", "b", "c")) {
      nodes.startVoters();
      Stream.of("a", "b", "c").forEach(id -> nodes.synod(id).init("counter", new Counter()));
      String leader = nodes.leader();
      MachineRef<Add, Total> counter = nodes.synod(leader).init("counter", new Counter());
      result(counter.ask(Add.of(0), TIMEOUT));

      List<CompletionStage<Total>> calls =
          Stream.generate(() -> counter.ask(Add.of(1), TIMEOUT)).limit(500).toList();
      nodes.stop(leader);

      assertThat(calls).map(call -> result(call).value()).doesNotHaveDuplicates().contains(500L);
      String successor = nodes.leader();
      MachineRef<Add, Total> returned =
          nodes.start(leader).synod(leader).init("counter", new Counter());
      assertThat(result(returned.ask(Add.of(1), TIMEOUT))).isEqualTo(new Total(501));
      assertThat(nodes.leader()).isEqualTo(successor);
    }
  }

  @Test
  void aDownedAndQuarantinedVoterComesBackByItself() {
    String settings =
        NO_TIMEOUT
            + NO_HAND_OVER
            + """
            synod.watch-connections = off
            pekko.actor.provider = cluster
            pekko.cluster {
              gossip-interval = 50ms
              leader-actions-interval = 50ms
              periodic-tasks-initial-delay = 50ms
              run-coordinated-shutdown-when-down = off
              unreachable-nodes-reaper-interval = 50ms
              failure-detector { heartbeat-interval = 100ms, acceptable-heartbeat-pause = 500ms }
            }
            """;
    try (var nodes = new Nodes(root, settings, "a", "b", "c")) {
      // They agree before they have joined.
      result(nodes.startVoters().synod("c").decide(FIRST, "one", TIMEOUT));
      String downed = nodes.leader();
      List<String> others = nodes.followers();
      Cluster cluster = Cluster.get(nodes.system(others.get(0)));
      List<Cluster> members =
          Stream.of("a", "b", "c").map(id -> Cluster.get(nodes.system(id))).toList();
      members.forEach(member -> member.join(cluster.selfAddress()));
      eventually()
          .until(
              () -> members.stream().allMatch(m -> m.selfMember().status() == MemberStatus.up()));
      List<TestProbe<QuarantinedEvent>> quarantines =
          others.stream().map(nodes::system).map(FailureTest::quarantinesOn).toList();

      var address = nodes.system(downed).address();
      cluster.down(address);
      quarantines.forEach(probe -> probe.receiveMessage(TIMEOUT));
      nodes.stop(downed);
      String successor = nodes.leader();

      nodes.start(downed);
      assertThat(nodes.leader()).isEqualTo(successor);
      nodes.stop(others.stream().filter(id -> !id.equals(successor)).toArray(String[]::new));
      assertThat(result(nodes.synod(downed).decide(SECOND, "two", TIMEOUT))).isEqualTo("two");
    }
  }

  private static TestProbe<QuarantinedEvent> quarantinesOn(ActorSystem<?> system) {
    var probe = TestProbe.create(QuarantinedEvent.class, system);
    system
        .classicSystem()
        .getEventStream()
        .subscribe(Adapter.toClassic(probe.getRef()), QuarantinedEvent.class);
    return probe;
  }
}
