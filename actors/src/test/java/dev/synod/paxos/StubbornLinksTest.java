package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.TUNING;

import dev.synod.fixture.LayerTest;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.StubbornLinks.Send;
import dev.synod.paxos.StubbornLinks.Stop;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StubbornLinksTest extends LayerTest<StubbornLinks.Input> {
  private static final Topic TOPIC = Topic.of("READ");
  private static final Read FIRST = new Read(A, 1, 1);
  private static final Read SECOND = new Read(A, 4, 1);

  @BeforeEach
  void startLinks() {
    start(StubbornLinks.create(TUNING.retransmitAfter(), TUNING.progressInterval(), link()))
        .isEmpty();
  }

  @Test
  void transmitsAtOnceAndThenBacksOff() {
    var transmit = sent(B, FIRST);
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
    upon(new Send(Topic.write(1), B, SECOND));
    upon(new Stop(TOPIC, B)).isEmpty();
    after(TUNING.retransmitAfter()).containsExactly(sent(C, FIRST), sent(B, SECOND));
  }

  @Test
  void aNewMessageSupersedesTheOldOneOfItsTopic() {
    upon(new Send(TOPIC, B, FIRST), new Send(TOPIC, B, SECOND));
    after(Duration.ofSeconds(5)).containsOnly(sent(B, SECOND));
  }

  @Test
  void aReplyIsNeverRetransmitted() {
    links().reply(B, FIRST);
    then().containsExactly(sent(B, FIRST));
    after(Duration.ofSeconds(5)).isEmpty();
  }

  @Test
  void departureStopAllRetiresEveryTransmission() {
    upon(new Send(TOPIC, B, FIRST), new Send(Topic.write(1), C, SECOND));
    upon(new StubbornLinks.StopAll()).isEmpty();
    after(Duration.ofSeconds(5)).isEmpty();
  }
}
