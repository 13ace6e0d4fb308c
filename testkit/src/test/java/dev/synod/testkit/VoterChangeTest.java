package dev.synod.testkit;

import static dev.synod.testkit.Traffic.any;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.protocol.Envelope;
import dev.synod.machine.NotAppliedException;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.status.NodeStatus.Role;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VoterChangeTest {
  private final Story story = Story.of(3);

  @Test
  void anIdleGroupMovesToTheNewVoters() {
    story.write("a", "v1");
    add("x");
    add("y");
    remove("a");
    remove("b");
    story.crash("a", "b", "c");

    assertThat(story.read("x")).isEqualTo("v1");
    assertThat(story.status("y").voters()).containsExactly("c", "x", "y");
  }

  @Test
  void aGroupThatIsCreatedDuringAChangeEndsWithTheNewVoters() {
    story.cluster.addNode("x").start();
    story.hold(any(Accept.class));
    var change = story.call("b", b -> b.addVoter("x", "x", Story.PATIENCE));
    story.awaitSent(any(Write.class).where(write -> write.value().next().isPresent()));
    var late = story.call("b", b -> b.init("late", new Notes()).ask("v1", Story.PATIENCE));
    story.run(ofSeconds(1));
    assertThat(change).isNotDone();
    story.release();
    story.await(change);
    story.await(late);
    remove("a");
    story.crash("a", "b");

    var notes = story.call("x", x -> x.init("late", new Notes()).query("all", Story.PATIENCE));
    assertThat(story.await(notes)).isEqualTo("v1");
  }

  @Test
  void removingANewcomerWithdrawsTheProposalToAddIt() {
    story.cluster.addNode("x").start();
    story.hold(any(LoggedEpochConsensus.Learn.class));
    var adding = story.call("b", b -> b.addVoter("x", "x", Story.PATIENCE));
    story.await("x is joining", () -> story.status("a").changingTo().contains("x"));
    story.awaitSent(any(LoggedEpochConsensus.Learn.class).to("x"));
    var removing = story.call("a", a -> a.removeVoter("x", Story.PATIENCE));
    story.run(ofSeconds(1));
    story.release();
    story.await(removing);
    story.run(ofSeconds(5));

    assertThat(adding).isCompletedExceptionally();
    assertThat(story.status("a").voters()).containsExactly("a", "b", "c");
  }

  @Test
  void aChangeThatWouldLeaveNoLiveMajorityIsRefused() {
    story.crash("c");

    assertThatThrownBy(() -> story.await(story.call("a", a -> a.removeVoter("b", Story.PATIENCE))))
        .cause()
        .isInstanceOf(NotAppliedException.class)
        .hasMessageContaining("no live majority");
    story.write("a", "v1");
    assertThat(story.status("a").voters()).containsExactly("a", "b", "c");
  }

  @Test
  void aChangeFinishesByItselfAfterAllCrashAtTheStopMarker() {
    story.write("a", "v1");
    story.cluster.addNode("x").start();
    var change = story.call("b", b -> b.addVoter("x", "x", Story.PATIENCE));
    story.awaitSent(any(Write.class).where(write -> write.value().next().isPresent()));
    story.restart("a", "b", "c", "x");
    story.await("the change ends", () -> story.status("a").voters().contains("x"));
    story.crash("a");

    assertThat(change).isNotDone();
    assertThat(story.read("x")).isEqualTo("v1");
  }

  @Test
  void theRosterOutranksAStaleConfigurationFile() {
    add("x");
    remove("a");
    story.crash("a", "b");
    // The file of c still lists a, b and c.
    story.restart("c", "x");
    story.write("c", "v1");

    assertThat(story.status("c").voters()).containsExactly("b", "c", "x");
  }

  @Test
  void aVoterThatReturnsAtAnotherAddressIsFound() {
    story.write("a", "v1");
    story.crash("a");
    moveTo("c", "elsewhere");
    story.write("b", "v2");

    assertThat(story.read("c")).isEqualTo("v1 v2");
    assertThat(story.running("b").node.voterAddresses()).containsEntry("c", "elsewhere");
  }

  @Test
  void nodesWithStaleFilesFindMovedVotersThroughOneThatStayed() {
    for (String id : List.of("b", "c")) {
      moveTo(id, "new-" + id);
      story.write(id, id);
    }
    story.cluster.addClient("client").start();
    story.run(ofSeconds(5));
    story.crash("a");
    story.cluster.network.partition(List.of("b"));
    story.run(ofSeconds(10));
    story.heal();
    story.write("client", "v");

    assertThat(story.read("c")).isEqualTo("b c v");
    assertThat(story.running("b").node.voterAddresses()).containsEntry("c", "new-c");
  }

  @Test
  void aLateHelloNeverBringsALostDiskBack() {
    add("x");
    Envelope ghost = firstCaughtUpHelloFrom("x");
    story.cluster.node("x").wipe();
    story.start("x");
    story.await(story.call("a", a -> a.replaceVoter("x", Story.PATIENCE)));

    var repeated = story.call("a", a -> a.replaceVoter("x", Story.PATIENCE));
    for (int step = 0; step < 50; step++) {
      List.of("a", "b", "c").forEach(voter -> story.deliver(voter, ghost));
      story.run(ofMillis(100));
    }

    assertThat(repeated).isCompleted();
    assertThat(story.status("x").role()).isEqualTo(Role.VOTER);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "client"})
  void aLateHelloDoesNotPassForALiveVoter(String caller) {
    story.cluster.addClient("client").start();
    story.run(ofSeconds(2));
    List<Envelope> ghosts = story.envelopes(any(Hello.class).from("c").to(caller));
    story.cluster.node("c").wipe();
    var replacing = story.call(caller, node -> node.replaceVoter("c", ofSeconds(10)));
    var removing = story.call(caller, node -> node.removeVoter("b", ofSeconds(10)));
    story.run(ofMillis(10));
    ghosts.forEach(ghost -> story.deliver(caller, ghost));
    story.run(ofSeconds(11));

    assertThat(ghosts).isNotEmpty();
    assertThatThrownBy(replacing::join).hasMessageContaining("no node with that id has answered");
    assertThatThrownBy(removing::join).hasMessageContaining("no live majority");
  }

  @Test
  void aNewcomerIsNotAdmittedOnWhatItSaidBeforeItWasProposed() {
    add("x");
    Envelope stale = firstCaughtUpHelloFrom("x");
    remove("x");
    story.drop(Traffic.catchUp().to("x"));
    story.write("a", "missed");
    var adding = story.call("a", a -> a.addVoter("x", "x", Story.PATIENCE));
    story.await("x is joining", () -> story.status("a").changingTo().contains("x"));
    story.crash("x");
    for (int step = 0; step < 20; step++) {
      story.deliver("a", stale);
      story.run(ofMillis(100));
    }

    assertThat(adding).isNotDone();
    assertThat(story.status("a").voters()).containsExactly("a", "b", "c");
  }

  private void moveTo(String id, String address) {
    story.cluster.node(id).moveTo(address);
    story.start(id);
  }

  private Envelope firstCaughtUpHelloFrom(String id) {
    return story
        .envelopes(any(Hello.class).from(id).where(hello -> hello.progress().caughtUp()))
        .get(0);
  }

  private void add(String id) {
    story.cluster.addNode(id).start();
    story.await(story.call("c", c -> c.addVoter(id, id, Story.PATIENCE)));
  }

  private void remove(String id) {
    story.await(story.call("c", c -> c.removeVoter(id, Story.PATIENCE)));
  }
}
