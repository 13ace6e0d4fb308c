package dev.synod.testkit;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.membership.discovery.Hello;
import dev.synod.paxos.EpochMessage;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedDisk.Backup;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Directories that are restored, cloned and moved. */
class CopiesTest {
  private static final List<String> ALL = List.of("a", "b", "c");

  @Test
  void aRestoredCopyWaitsForTheVoterThatKnowsBetter() {
    Story story = restoreCWhileOnlyAKnowsV1();
    var second = story.ask("b", "v2");
    story.run(ofSeconds(10));
    assertThat(second).isNotDone();
    assertThat(problemOf(story, "c")).contains("copy", "[a]", "synod voters repair --lost a");

    story.start("a");
    story.await(second);
    story.awaitSettled("c");
    story.crash("a");
    assertThat(story.read("c")).isEqualTo("v1 v2");
  }

  @Test
  void theOperatorMayGiveUpWhatOnlyALostVoterKnew() {
    Story story = restoreCWhileOnlyAKnowsV1();
    story.cluster.properties.expectASecondHistory();
    story.await(story.call("c", c -> c.repairVoters(Set.of("a"), Story.PATIENCE)));
    story.write("b", "v2");
    story.start("a");
    story.run(ofSeconds(5));

    assertThat(story.read("c")).isEqualTo("v2");
    assertThat(story.status("b").voters()).containsExactly("b", "c");
    assertThat(story.status("b").ready()).isTrue();
    assertThat(problemOf(story, "a")).contains("has gone on without this node");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCloneNeverTakesTheVoteNotEvenOnceItsOriginalRests(boolean wholeVolume) {
    var story = Story.of(3);
    var file = new TreeMap<>(Map.of("a", "a", "b", "b", "c", "clone"));
    SimulatedNode clone = story.cluster.addClone("c", "clone", file);
    story.cluster.properties.forgetDisk("clone");
    start(clone, story.disk("c").backUp(), wholeVolume);
    story.run(ofSeconds(2));
    story.crash("c");
    story.run(ofSeconds(10));
    story.start("c");
    story.awaitSettled("c");

    assertThat(story.sent(Traffic.votes().from("clone"))).isEmpty();
    assertThat(problemOf(story, "clone")).contains("replaceVoter");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void clonesOfAllVotersLeaveTheOriginalsAlone(boolean wholeVolumes) {
    var story = Story.of(3);
    // That puts the address of c in the roster.
    story.cluster.node("c").wipe();
    story.start("c");
    story.await(story.call("a", a -> a.replaceVoter("c", Story.PATIENCE)));
    story.write("a", "v1");
    story.run(ofSeconds(2));
    var file = new TreeMap<>(Map.of("a", "a2", "b", "b2", "c", "c2"));
    file.forEach(
        (id, address) ->
            start(
                story.cluster.addStranger(id, address, file),
                story.disk(id).backUp(),
                wholeVolumes));
    story.write("a2", "staged");
    story.write("a", "v2");
    story.run(ofSeconds(10));

    assertThat(ALL).allMatch(id -> story.status(id).ready());
    assertThat(story.read("c")).isEqualTo("v1 v2");
    assertThat(story.read("a2")).isEqualTo("v1 staged");
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "2, 1", "2, 2", "3, 1", "3, 2", "3, 3", "4, 2", "5, 5"})
  void votersThatAreMovedByCopyingGoOnWithNoOperator(int voters, int moved) {
    var story = new Story(voters);
    List<SimulatedNode> nodes = List.copyOf(story.cluster.nodes());
    story.cluster.addClient("client");
    story.cluster.startAll();
    story.write("client", "v1");
    Optional<String> cluster = story.status("a").clusterId();
    nodes.subList(0, moved).forEach(SimulatedNode::moveFiles);
    story.cluster.startAll();

    story.write("client", "v2");
    nodes.forEach(node -> story.awaitSettled(node.name()));
    assertThat(story.read("a")).isEqualTo("v1 v2");
    assertThat(story.status("a").clusterId()).isEqualTo(cluster);
    assertThat(story.status("a").voters()).hasSize(voters);
  }

  @Test
  void copiesThatAreKnownToBeOldGoOnOnlyOnTheOperatorsWordAndKeepWhatAnyoneHolds() {
    var story = Story.of(3);
    Backup b = story.disk("b").backUp();
    Backup c = story.disk("c").backUp();
    story.write("a", "v1");
    story.run(ofSeconds(3));
    story.cluster.node("b").restore(b);
    story.cluster.node("c").restore(c);
    story.start("b", "c");
    story.run(ofSeconds(10));
    assertThat(problemOf(story, "b")).contains("old copy", "synod voters repair");

    story.await(story.call("b", at -> at.repairVoters(Set.of(), Story.PATIENCE)));
    story.crash("a");
    assertThat(story.read("c")).isEqualTo("v1");
  }

  @Test
  void copiesThatRegroupDecideNothingWithoutEveryOneOfThem() {
    var story = Story.of(3);
    story.cluster.nodes().forEach(SimulatedNode::moveFiles);
    story.drop(
        Traffic.any(EpochMessage.Accept.class).from("c"),
        Traffic.any(EpochMessage.Accept.class).from("b").to("c"));
    story.cluster.startAll();
    var write = story.ask("a", "v1");
    story.run(ofSeconds(10));
    assertThat(write).isNotDone();
    assertThat(problemOf(story, "a")).contains("regrouping");

    story.heal();
    story.await(write);
  }

  @Test
  void aCopyThatHasGivenWayStillCountsIfAVoterIsLostBeforeItIsReadmitted() {
    var story = Story.of(3);
    story.write("a", "v1");
    story.cluster.node("c").moveFiles();
    story.start("c");
    story.await("c gives way", () -> problemOf(story, "c").contains("its vote back"));
    story.cluster.node("b").wipe();
    story.await(story.call("a", a -> a.repairVoters(Set.of("b"), Story.PATIENCE)));

    assertThat(story.read("c")).isEqualTo("v1");
    assertThat(story.status("a").voters()).containsExactly("a", "c");
  }

  @Test
  void aCopyFromBeforeTheClusterGrewWaitsForTheVotersOfItsFile() {
    var story = new Story(1);
    story.start("a");
    story.write("a", "v1");
    Backup alone = story.disk("a").backUp();
    for (String id : List.of("x", "y")) {
      story.cluster.addNode(id).start();
      story.await(story.call("a", a -> a.addVoter(id, id, Story.PATIENCE)));
    }
    story.write("a", "v2");
    story.crash("x", "y");
    story.cluster.node("a").restore(alone);
    story.cluster.node("a").useFile(new TreeMap<>(Map.of("a", "a", "x", "x", "y", "y")));
    story.start("a");
    story.run(ofSeconds(10));
    assertThat(problemOf(story, "a")).contains("waits to hear from [x, y]");

    story.start("x", "y");
    story.awaitSettled("a");
    assertThat(story.read("a")).isEqualTo("v1 v2");
  }

  @Test
  void aLateHelloOfAnOriginalDoesNotStopTheVotersThatHaveMoved() {
    var story = Story.of(3);
    story.run(ofSeconds(2));
    var ghosts = story.envelopes(Traffic.any(Hello.class).from("b").to("a"));
    story.cluster.nodes().forEach(SimulatedNode::moveFiles);
    story.cluster.startAll();
    ALL.forEach(story::awaitSettled);
    ghosts.forEach(ghost -> story.deliver("a", ghost));
    story.run(ofSeconds(1));

    assertThat(ghosts).isNotEmpty();
    assertThat(story.status("a").ready()).isTrue();
  }

  @Test
  void aClientWhoseWriteARepairGaveUpGoesOnInANewSession() {
    var story = Story.of(3);
    story.cluster.properties.expectASecondHistory();
    story.cluster.addClient("client").start();
    story.write("client", "v0");
    story.run(ofSeconds(2));
    story.crash("b");
    Backup copy = story.disk("c").backUp();
    story.write("client", "v1");
    story.crash("a");
    story.cluster.node("c").restore(copy);
    story.start("b", "c");
    story.await(story.call("b", b -> b.repairVoters(Set.of("a"), Story.PATIENCE)));
    var first = story.ask("client", "cut short");
    story.run(ofSeconds(5));
    assertThat(first).isDone();
    story.write("client", "v2");

    assertThat(story.read("b")).startsWith("v0").endsWith("v2").doesNotContain("v1");
  }

  private static Story restoreCWhileOnlyAKnowsV1() {
    var story = Story.of(3);
    story.crash("b");
    Backup copy = story.disk("c").backUp();
    story.write("a", "v1");
    story.crash("a");
    story.cluster.node("c").restore(copy);
    story.start("b", "c");
    return story;
  }

  private static void start(SimulatedNode clone, Backup files, boolean wholeVolume) {
    if (wholeVolume) {
      clone.process.disk().rollBack(files);
    } else {
      clone.process.disk().restore(files);
    }
    clone.start();
  }

  private static String problemOf(Story story, String node) {
    return story.status(node).problem().orElse("");
  }
}
