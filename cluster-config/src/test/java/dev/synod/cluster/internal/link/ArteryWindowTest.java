package dev.synod.cluster.internal.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage.AskEcho;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ArteryWindowTest {
  private static final int BUDGET = 16 << 20;
  private static final int LARGE = 100_000;

  private final Backlog.Budget budget = new Backlog.Budget(BUDGET);
  private final Queue<Envelope> artery = new ArrayDeque<>();
  private final ArteryWindow window = new ArteryWindow(Traffic.CONSENSUS, budget, artery::add);

  private List<Envelope> send(ArteryWindow through, int count, int size) {
    List<Envelope> messages = LongStream.range(0, count).mapToObj(Samples::vote).toList();
    messages.forEach(message -> through.send(message, size));
    return messages;
  }

  /** Acts as a peer that takes all that comes. */
  private List<Envelope> drain() {
    var arrived = new ArrayList<Envelope>();
    for (Envelope next; (next = artery.poll()) != null; ) {
      if (next.message() instanceof AskEcho ask) {
        window.echoed(ask.sent());
      } else {
        arrived.add(next);
      }
    }
    return arrived;
  }

  @Test
  void aSilentPeerCostsAWindowInArteryAndHalfTheBudgetForAFewSeconds() {
    send(window, 5000, LARGE);

    assertThat(artery)
        .filteredOn(envelope -> !(envelope.message() instanceof AskEcho))
        .hasSize(ArteryWindow.CONSENSUS_BYTES / LARGE + 1);
    assertThat(budget.used()).isBetween(BUDGET / 2L - 2 * LARGE, BUDGET / 2L);
    for (int second = 0; second < 5; second++) {
      window.tick();
    }
    assertThat(budget.used()).isZero();
  }

  @Test
  void smallMessagesOfAllKindsLeaveRoomInArterysQueue() {
    Traffic.ALL.forEach(kind -> send(new ArteryWindow(kind, budget, artery::add), 10_000, 20));

    assertThat(artery).hasSizeBetween(2000, 2100);
  }

  @Test
  void manySilentPeersShareTheBudgetAndCannotShutOutAnother() {
    int silent = 20;
    for (int peer = 0; peer < silent; peer++) {
      send(new ArteryWindow(Traffic.CONSENSUS, budget, lost -> {}), 200, LARGE);
    }
    assertThat(budget.used()).isLessThan(BUDGET + silent * (Backlog.RESERVED_BYTES + (long) LARGE));

    List<Envelope> sent = send(window, 13, LARGE);

    assertThat(drain()).isEqualTo(sent);
  }

  @Test
  void whatWaitedFollowsInOrderAsEchoesCome() {
    List<Envelope> sent = send(window, 80, LARGE);

    assertThat(drain()).isEqualTo(sent);
    assertThat(budget.used()).isZero();
  }

  @Test
  void aWindowWhoseQuestionsWereLostAsksAgain() {
    List<Envelope> sent = send(window, 20, LARGE);
    artery.clear();

    window.tick();
    window.tick();

    assertThat(drain()).isEqualTo(sent.subList(11, 20));
  }
}
