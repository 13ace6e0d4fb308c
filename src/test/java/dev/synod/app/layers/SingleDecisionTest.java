package dev.synod.app.layers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.paxos.Configuration;
import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.Indication.Decide;
import dev.synod.paxos.Links;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochChange.Trust;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StableStorage;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornLinks;
import dev.synod.paxos.Value;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.pekko.actor.testkit.typed.javadsl.ActorTestKit;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Algorithms 5.8 to 5.11 at three processes, with an Ω that always trusts a. */
class SingleDecisionTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final ProcessId A = new ProcessId("a", 1);
  private static final ProcessId B = new ProcessId("b", 1);
  private static final ProcessId C = new ProcessId("c", 1);
  private static final Configuration VOTERS = new Configuration(0, List.of(A, B, C));
  private static final Value RED = Value.of(ByteString.fromString("red"));
  private static final Value BLUE = Value.of(ByteString.fromString("blue"));

  private record Decision(ProcessId process, Value value) {}

  private final ActorTestKit testKit = ActorTestKit.create();
  private final TestProbe<Decision> decisions = testKit.createTestProbe();

  private final Map<ProcessId, Consumer<Message>> network = new ConcurrentHashMap<>();
  private final FairLossLink link =
      (to, message) -> network.getOrDefault(to, lost -> {}).accept(message);

  private Links links(ActorContext<?> context) {
    var sl =
        context.spawnAnonymous(
            StubbornLinks.create(Duration.ofMillis(20), Duration.ofMillis(200), link));
    var sbeb = context.spawnAnonymous(StubbornBroadcast.create(sl));
    return new Links(link, sbeb::tell);
  }

  private Behavior<LoggedLeaderDrivenConsensus.Input> process(ProcessId self) {
    return Behaviors.setup(
        context -> {
          ActorRef<LoggedLeaderDrivenConsensus.Input> luc = context.getSelf();
          var lec =
              context.spawnAnonymous(
                  LoggedEpochChange.create(
                      self, storage(self, "lec"), links(context), luc.narrow()));
          var settings = new LoggedEpochConsensus.Settings(self, VOTERS, Duration.ZERO, 1024);
          var lep =
              context.spawnAnonymous(
                  LoggedEpochConsensus.create(
                      settings, storage(self, "lep"), links(context), luc, notice -> {}));

          network.put(
              self,
              message -> {
                if (message instanceof LoggedEpochChange.Input input) {
                  lec.tell(input);
                } else if (message instanceof LoggedEpochConsensus.Input input) {
                  lep.tell(input);
                }
              });
          lec.tell(new Trust(VOTERS, A));

          return LoggedLeaderDrivenConsensus.create(
              self,
              storage(self, "luc"),
              Duration.ZERO,
              lep,
              indication -> {
                if (indication instanceof Decide decide) {
                  decisions.ref().tell(new Decision(self, decide.value()));
                }
              });
        });
  }

  private static StableStorage storage(ProcessId process, String layer) {
    return StableStorage.of(
        process + "/" + layer,
        "pekko.persistence.journal.inmem",
        "pekko.persistence.no-snapshot-store");
  }

  @AfterEach
  void stop() {
    testKit.shutdownTestKit();
  }

  @Test
  void aMajorityDecidesAndEveryProcessLearnsAndRemembers() {
    var a = testKit.spawn(process(A));
    var b = testKit.spawn(process(B));
    b.tell(new Propose(1, BLUE));
    a.tell(new Propose(1, RED));
    assertThat(decisions.receiveSeveralMessages(2, TIMEOUT))
        .containsExactlyInAnyOrder(new Decision(A, RED), new Decision(B, RED));

    // The stubborn links reach a process that was down.
    var c = testKit.spawn(process(C));
    decisions.expectMessage(TIMEOUT, new Decision(C, RED));

    // All crash. One comes back alone, and finds the decision in its stable storage.
    List.of(a, b, c).forEach(process -> testKit.stop(process, TIMEOUT));
    testKit.spawn(process(B));
    decisions.expectMessage(TIMEOUT, new Decision(B, RED));
  }
}
