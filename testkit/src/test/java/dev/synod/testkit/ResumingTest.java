package dev.synod.testkit;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.machine.NotAppliedException;
import dev.synod.paxos.EpochMessage;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedDisk;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A majority resumes by itself, and half of the voters on the operator's word. */
class ResumingTest {
  @Test
  void aVoterThatSleptThroughChangesMakesAMajorityWithVotersThatItNeverKnew() {
    var story = Story.of(3);
    story.crash("c");
    for (String id : List.of("x", "y")) {
      story.cluster.addNode(id).start();
      story.await(story.call("a", a -> a.addVoter(id, id, Story.PATIENCE)));
    }
    story.write("a", "v1");
    story.run(ofSeconds(5));
    story.crash("a", "b");
    story.start("c");
    story.write("c", "v2");

    assertThat(story.read("x")).isEqualTo("v1 v2");
  }

  @ParameterizedTest
  @CsvSource({"2, a", "2, b", "4, a b", "4, c d", "6, a c e"})
  void halfOfTheVotersRepairTheClusterAndLoseNothing(int voters, String ids) {
    var story = formed(voters);
    Set<String> lost = new TreeSet<>(List.of(ids.split(" ")));
    story.cluster.addClient("client").start();
    story.write("client", "v1");
    lost.forEach(id -> story.cluster.node(id).wipe());
    story.await(story.call("client", client -> client.repairVoters(lost, Story.PATIENCE)));
    story.write("client", "v2");
    assertThat(story.status("client").voters())
        .hasSize(voters / 2)
        .doesNotContainAnyElementsOf(lost);

    for (String id : lost) {
      story.start(id);
      story.await(story.call("client", client -> client.addVoter(id, id, Story.PATIENCE)));
      assertThat(story.read(id)).isEqualTo("v1 v2");
    }
  }

  @Test
  void aWriteThatOneSurvivorAloneHasAcceptedIsKept() {
    var story = Story.of(4);
    story.cluster.network.partition(List.of("d"));
    story.drop(Traffic.any(EpochMessage.Decided.class), Traffic.catchUp());
    story.write("a", "v1");
    story.cluster.node("a").wipe();
    story.cluster.node("b").wipe();
    story.heal();
    story.await(story.call("d", d -> d.repairVoters(Set.of("a", "b"), Story.PATIENCE)));

    assertThat(story.read("d")).isEqualTo("v1");
  }

  @ParameterizedTest
  @CsvSource({
    "3, b c, b c, fewer than half",
    "3, c, c, a majority is intact",
    "4, d, c d, Stop it first",
    "4, b c d, c d, [b] did not answer",
    "2, b, z, not one of the voters"
  })
  void aRepairThatIsUnsafeOrNeedlessIsRefused(int voters, String down, String lost, String reason) {
    var story = formed(voters);
    story.crash(down.split(" "));

    assertThatThrownBy(
            () ->
                story.await(
                    story.call("a", a -> a.repairVoters(Set.of(lost.split(" ")), Story.PATIENCE))))
        .cause()
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContaining(reason);
    story.start(down.split(" "));
    story.write("a", "v1");
    assertThat(story.status("a").voters()).hasSize(voters);
  }

  @ParameterizedTest
  @CsvSource({"2, 1", "3, 1", "4, 2", "5, 2"})
  void votersWhoseFilesVanishGetTheirVotesBackWithNoOperator(int voters, int struck) {
    var story = formed(voters);
    story.write("a", "v1");
    List<String> victims =
        story.cluster.nodes().stream().map(SimulatedNode::name).limit(struck).toList();
    victims.forEach(story.cluster::expectFailuresAt);
    victims.forEach(id -> story.disk(id).vanish(SimulatedDisk.JOURNAL));
    story.run(ofSeconds(2));
    victims.forEach(story::awaitSettled);

    assertThat(story.read("a")).isEqualTo("v1");
    assertThat(story.status("a").voters()).hasSize(voters);
  }

  @Test
  void aSuccessorThatIsStillFetchingFollowsTheVotersThatRegroup() {
    var story = formed(4);
    story.write("a", "v1");
    story.drop(Traffic.catchUp().to("c"));
    List.of("c", "d").forEach(story.cluster::expectFailuresAt);
    story.disk("c").vanish(SimulatedDisk.JOURNAL);
    story.await("c is joining", () -> story.cluster.node("c").has(NodeStatus.Role.JOINING));
    story.disk("d").vanish(SimulatedDisk.JOURNAL);
    story.await("a regroups", () -> story.status("a").problem().orElse("").contains("regrouping"));
    story.heal();
    List.of("c", "d", "a").forEach(story::awaitSettled);

    assertThat(story.read("c")).isEqualTo("v1");
    assertThat(story.status("a").voters()).hasSize(4);
  }

  @Test
  void aFileThatListsOtherVotersIsNamedBesideTheRoster() {
    var story = Story.of(3);
    assertThat(story.status("c").warning()).isEmpty();
    story.cluster.node("c").useFile(new TreeMap<>(Map.of("a", "a", "c", "c", "z", "z")));
    story.restart("c");
    story.awaitSettled("c");

    assertThat(story.status("c").warning().orElseThrow()).contains("[a, c, z]", "[a, b, c]");
  }

  private static Story formed(int voters) {
    var story = new Story(voters);
    story.cluster.startAll();
    story.cluster.nodes().forEach(node -> story.awaitSettled(node.name()));
    return story;
  }
}
