package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;

import dev.synod.fixture.LayerTest;
import dev.synod.paxos.StubbornBroadcast.Broadcast;
import dev.synod.paxos.StubbornBroadcast.Stop;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StubbornBroadcastTest extends LayerTest<StubbornBroadcast.Input> {
  private static final Topic TOPIC = Topic.of("READ");

  @BeforeEach
  void startBroadcast() {
    start(StubbornBroadcast.create(neighbour())).isEmpty();
  }

  @Test
  void sendsStubbornlyToEachRecipientTheSenderIncluded() {
    var read = new EpochMessage.Read(A, 1, 1);
    upon(new Broadcast(TOPIC, List.of(A, C), read))
        .containsExactly(
            new StubbornLinks.Send(TOPIC, A, read), new StubbornLinks.Send(TOPIC, C, read));
  }

  @Test
  void departureStopRetiresTheNamedRecipients() {
    upon(new Stop(TOPIC, List.of(B, C)))
        .containsExactly(new StubbornLinks.Stop(TOPIC, B), new StubbornLinks.Stop(TOPIC, C));
  }

  @Test
  void departureStopAllGoesDownToTheLinks() {
    upon(new StubbornBroadcast.StopAll()).containsExactly(new StubbornLinks.StopAll());
  }
}
