package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.TUNING;

import dev.synod.fixture.LayerTest;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.StubbornLinks.Arrived;
import dev.synod.paxos.StubbornLinks.Deliver;
import dev.synod.paxos.StubbornLinks.Send;
import dev.synod.paxos.StubbornLinks.SendOnce;
import dev.synod.paxos.StubbornLinks.Stop;
import dev.synod.paxos.StubbornLinks.Transmit;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StubbornLinksTest extends LayerTest<StubbornLinks.Input> {
  private static final Topic TOPIC = Topic.of("READ");
  private static final Read FIRST = new Read(A, 1, 1);
  private static final Read SECOND = new Read(A, 4, 1);

  @BeforeEach
  void startLinks() {
    start(StubbornLinks.create(TUNING, neighbour(), neighbour())).isEmpty();
  }

  @Test
  void transmitsAtOnceAndThenBacksOff() {
    var transmit = new Transmit(B, FIRST);
    upon(new Send(TOPIC, B, FIRST)).containsExactly(transmit);
    for (long wait : new long[] {100, 200, 400, 800, 1000, 1000}) {
      after(Duration.ofMillis(wait - 1)).isEmpty();
      after(Duration.ofMillis(1)).containsExactly(transmit);
    }
  }

  @Test
  void theSendRateStaysFlatHoweverOftenATopicIsSent() {
    for (int round = 0; round < 5; round++) {
      upon(new Send(TOPIC, B, FIRST));
      after(Duration.ofMillis(1500)).hasSize(4);
      after(Duration.ofSeconds(20)).hasSize(20);
    }
  }

  @Test
  void departureStopRetiresOneTopicToOneProcess() {
    upon(new Send(TOPIC, B, FIRST), new Send(TOPIC, C, FIRST));
    upon(new Send(new Topic("READ", 1), B, SECOND));
    upon(new Stop(TOPIC, B)).isEmpty();
    after(TUNING.retransmitAfter())
        .containsExactly(new Transmit(C, FIRST), new Transmit(B, SECOND));
  }

  @Test
  void aNewMessageSupersedesTheOldOneOfItsTopic() {
    upon(new Send(TOPIC, B, FIRST), new Send(TOPIC, B, SECOND));
    after(Duration.ofSeconds(5)).containsOnly(new Transmit(B, SECOND));
  }

  @Test
  void aReplyIsNeverRetransmitted() {
    upon(new SendOnce(B, FIRST)).containsExactly(new Transmit(B, FIRST));
    after(Duration.ofSeconds(5)).isEmpty();
  }

  @Test
  void repeatsAreDeliveredAgain() {
    upon(new Arrived(FIRST), new Arrived(FIRST))
        .containsExactly(new Deliver(FIRST), new Deliver(FIRST));
  }
}
