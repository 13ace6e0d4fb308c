package dev.synod.app.layers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.paxos.Configuration;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.Links;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochChange.Nack;
import dev.synod.paxos.LoggedEpochChange.NewEpoch;
import dev.synod.paxos.LoggedEpochChange.Trust;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.StartEpoch;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StableStorage;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornBroadcast.Broadcast;
import java.time.Duration;
import java.util.List;
import org.apache.pekko.actor.testkit.typed.javadsl.ActorTestKit;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorRef;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Algorithm 5.8 at process a. Probes stand for the modules above and below it. */
class EpochChangeAloneTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final ProcessId A = new ProcessId("a", 1);
  private static final ProcessId B = new ProcessId("b", 1);
  private static final ProcessId C = new ProcessId("c", 1);
  private static final Configuration VOTERS = new Configuration(0, List.of(A, B, C));

  private record Sent(ProcessId to, Message message) {}

  private final ActorTestKit testKit = ActorTestKit.create();
  private final TestProbe<Sent> link = testKit.createTestProbe();
  private final TestProbe<StubbornBroadcast.Input> broadcast = testKit.createTestProbe();
  private final TestProbe<StartEpoch> consensus = testKit.createTestProbe();

  private ActorRef<LoggedEpochChange.Input> start() {
    var storage =
        StableStorage.of(
            "lec", "pekko.persistence.journal.inmem", "pekko.persistence.no-snapshot-store");
    var links =
        new Links((to, message) -> link.ref().tell(new Sent(to, message)), broadcast.ref()::tell);
    return testKit.spawn(LoggedEpochChange.create(A, storage, links, consensus.ref()));
  }

  @AfterEach
  void stop() {
    testKit.shutdownTestKit();
  }

  @Test
  void anEpochThatWasStartedOutlivesACrash() {
    var lec = start();
    lec.tell(new Trust(VOTERS, B));
    lec.tell(new NewEpoch(B, 5));
    consensus.expectMessage(TIMEOUT, new StartEpoch(new Epoch(5, B)));

    testKit.stop(lec, TIMEOUT);
    lec = start();
    consensus.expectMessage(TIMEOUT, new StartEpoch(new Epoch(5, B)));

    lec.tell(new Trust(VOTERS, C));
    lec.tell(new NewEpoch(C, 3));
    link.expectMessage(TIMEOUT, new Sent(C, new Nack(A, 5)));

    lec.tell(new Trust(VOTERS, A));
    Broadcast announced = broadcast.expectMessageClass(Broadcast.class, TIMEOUT);
    assertThat(announced.message()).isEqualTo(new NewEpoch(A, 7));
  }
}
