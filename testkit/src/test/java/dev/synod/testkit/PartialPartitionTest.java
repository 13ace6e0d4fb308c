package dev.synod.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Lane;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Whenever one voter can reach a majority, decisions resume and epochs stop climbing. The first
 * three cases are those of OmniPaxos.
 */
class PartialPartitionTest {
  @Test
  void quorumLoss() {
    var story = Story.of(5);
    leaveOnlyTheLinksOf("e", story);
    story.assertSettles("e", "a", "b");

    assertThat(story.group("a").leader()).contains("e");
  }

  @Test
  void constrainedElection() {
    var story = Story.of(5);
    story.cluster.network.partition(List.of("e"));
    story.write("a", "v1");
    story.run(ofSeconds(2));
    story.heal();
    leaveOnlyTheLinksOf("e", story);
    story.cluster.network.cut("a", "e");
    assertThat(story.group("e").decided()).isLessThan(story.group("b").decided());
    story.assertSettles("e", "b");

    assertThat(story.group("b").leader()).contains("e");
    assertThat(story.read("e")).startsWith("v1");
  }

  @Test
  void chain() {
    var story = Story.of(3);
    long epoch = story.epoch("a");
    story.cluster.network.cut("a", "c");
    story.assertSettles("a", "b", "c");

    assertThat(story.epoch("a")).isEqualTo(epoch);
  }

  @Test
  void aLeaderThatCanSendButNotReceive() {
    var story = Story.of(3);
    story.cluster.network.cutOneWay("b", "a");
    story.cluster.network.cutOneWay("c", "a");
    story.assertSettles("b", "c");

    assertThat(story.group("c").leader()).contains("b");
  }

  @Test
  void aFlappingNode() {
    var story = Story.of(3);
    story.cluster.network.partition(List.of("a"));
    story.write("b", "v1");
    long epoch = story.epoch("b");
    for (int flap = 1; flap <= 8; flap++) {
      story.heal();
      story.run(ofMillis(300L * flap));
      story.cluster.network.partition(List.of("a"));
      story.write("c", "flap");
      story.run(ofMillis(500L * flap));
    }
    story.heal();
    story.assertSettles("a", "b", "c");

    assertThat(story.epoch("b")).isEqualTo(epoch);
  }

  @Test
  void aLeaderWhoseDiskHangs() {
    var story = Story.of(3);
    story.running("a").home.pause(Lane.PROTOCOL);
    story.assertSettles("b", "c");
    assertThat(story.status("a").storageError().orElseThrow()).contains("has not answered");

    story.running("a").home.resume(Lane.PROTOCOL);
    story.assertSettles("a", "b", "c");
    assertThat(story.group("a").leader()).contains("b");
  }

  private static void leaveOnlyTheLinksOf(String hub, Story story) {
    var others =
        story.cluster.nodes().stream().map(SimulatedNode::name).filter(n -> !n.equals(hub));
    for (String one : others.toList()) {
      story.cluster.network.partition(List.of(one));
      story.cluster.network.heal(one, hub);
    }
  }
}
