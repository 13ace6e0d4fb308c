package dev.synod.cluster.internal.link;

import static dev.synod.cluster.internal.link.OutdatedPeers.BETWEEN_REFUSALS;
import static dev.synod.cluster.internal.link.OutdatedPeers.REMEMBERED;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;

class OutdatedPeersTest {
  private Duration now = Duration.ZERO;
  private final OutdatedPeers peers = new OutdatedPeers(() -> now.toNanos());

  @Test
  void aNodeThatKeepsTalkingIsRefusedOnceAMinute() {
    var refusals = new ArrayList<Duration>();
    for (; now.toSeconds() < 150; now = now.plusMillis(200)) {
      if (peers.seen("old:1")) {
        refusals.add(now);
      }
      assertThat(peers.contains("old:1")).isTrue();
    }

    assertThat(refusals)
        .containsExactly(Duration.ZERO, BETWEEN_REFUSALS, BETWEEN_REFUSALS.multipliedBy(2));
    assertThat(peers.contains("other:1")).isFalse();
  }

  @Test
  void anAddressIsTriedAgainAfterAnUpgradeOrASilence() {
    peers.seen("upgraded:1");
    peers.seen("silent:1");

    peers.upgraded("upgraded:1");
    assertThat(peers.contains("upgraded:1")).isFalse();
    assertThat(peers.contains("silent:1")).isTrue();

    now = REMEMBERED;
    assertThat(peers.contains("silent:1")).isFalse();
  }
}
