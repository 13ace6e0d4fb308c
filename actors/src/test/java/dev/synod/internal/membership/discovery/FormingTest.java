package dev.synod.internal.membership.discovery;

import static dev.synod.fixture.Cast.TUNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.fixture.TestDisk;
import dev.synod.fixture.TestDisk.Fate;
import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine;
import dev.synod.internal.protocol.Envelope;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.actor.typed.ActorRef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The memberships of three voters, whose addresses are their ids. */
class FormingTest extends LayerTest<MembershipInput> {
  private static final List<String> IDS = List.of("a", "b", "c");
  private static final Duration LONG_ENOUGH = Duration.ofSeconds(3);

  private final Map<String, TestDisk> disks = new HashMap<>();
  private final Map<String, Peers> directories = new HashMap<>();
  private final Map<String, ActorRef<MembershipInput>> nodes = new ConcurrentHashMap<>();
  private final Random random = new Random(1);

  @Test
  void nobodyVotesUntilEveryFounderIsUp() {
    run("a", "b");
    assertThat(voting()).isEmpty();
    assertThat(problemOf("a")).contains("Waiting for [c]");
    run("c");
    assertThat(voting()).isEqualTo(IDS);
    assertThat(IDS).extracting(id -> view(id).cluster()).containsOnly(view("a").cluster());
  }

  @Test
  void nobodyVotesUntilEveryFounderHasStoredTheRoster() {
    run("a", "c");
    diskOf("c").eventsAre(Fate.HELD);
    run("b");
    assertThat(problemOf("a")).isEqualTo("Waiting for all voters to store the roster.");
    assertThat(voting()).isEmpty();
    diskOf("c").release();
    pass(LONG_ENOUGH);
    assertThat(voting()).isEqualTo(IDS);
  }

  @Test
  void aDiskIdIsDurableBeforeVisible() {
    diskOf("c").eventsAre(Fate.HELD);
    run("a", "b", "c");
    assertThat(problemOf("a")).contains("Waiting for [c]");
  }

  @Test
  void onceFormedAMajorityIsEnough() {
    run("a", "b", "c");
    IDS.forEach(this::crash);
    run("a", "c");
    assertThat(voting()).containsExactly("a", "c");
  }

  @Test
  void aSingleVoterListensAndThenFormsAlone() {
    launch("a", List.of("a"));
    assertThat(problemOf("a")).contains("Listening");
    pass(LONG_ENOUGH);
    assertThat(voting()).containsExactly("a");
  }

  @Test
  void foundersThatListDifferentVotersFormNothing() {
    launch("a", List.of("a", "b"));
    run("b", "c");
    assertThat(voting()).isEmpty();
    assertThat(problemOf("a")).contains("Make synod.voters the same on all");
  }

  @Test
  void departureAVoterThatLostItsDiskNeverVotes() {
    run("a", "b", "c");
    wipe("c");
    run("c");
    assertThat(voting()).containsExactly("a", "b");
    assertThat(problemOf("c")).contains("another disk", "replaceVoter(\"c\")");
  }

  @Test
  void aWipedMajorityFormsNoSecondCluster() {
    run("a", "b", "c");
    crash("a");
    wipe("b");
    wipe("c");
    run("b", "c");
    run("a");
    assertThat(voting()).doesNotContain("b", "c");
    assertThat(view("b").cluster()).isEqualTo(view("a").cluster());
  }

  @Test
  void theRosterFormsAgainAroundADiskThatIsLostMeanwhile() {
    run("a", "c");
    diskOf("c").eventsAre(Fate.HELD);
    run("b");
    assertThat(problemOf("a")).isEqualTo("Waiting for all voters to store the roster.");
    wipe("c");
    run("c");
    assertThat(voting()).isEqualTo(IDS);
    assertThat(view("a").members()).contains(view("c").self());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOldCopyOfADataDirectoryNeverVotes(boolean copiedAfterForming) {
    run("c");
    TestDisk backup = diskOf("c").copy();
    run("a", "b");
    if (copiedAfterForming) {
      backup = diskOf("c").copy();
    }
    diskOf("c").store().monitor().stored("some group");
    pass(LONG_ENOUGH);

    crash("c");
    disks.put("c", backup);
    run("c");
    assertThat(heard()).containsExactly(new Stopped("stopped"));
    assertThat(voting()).containsExactly("a", "b");
    run("c");
    assertThat(voting()).containsExactly("a", "b");
    assertThat(problemOf("c")).contains("are a copy", "give it its vote back");
  }

  @Test
  void anIdleClusterWritesNothing() {
    run("a", "b", "c");
    long writes = diskOf("a").writes();
    pass(Duration.ofSeconds(20));
    assertThat(diskOf("a").writes()).isEqualTo(writes);
  }

  @Test
  void aHelloClaimsNoProgressThatWasMadeUnderAnOlderRoster() {
    run("a", "b", "c");
    Roster founding = view("a").roster().orElseThrow();
    var progress = new ChangeProgress(true, 0);
    nodes.get("a").tell(new MembershipInput.Progressed(founding.version(), progress));
    pass(LONG_ENOUGH);
    assertThat(helloFromA().progress()).isEqualTo(progress);

    Roster later =
        new RosterMachine(founding)
            .apply(founding, new RosterMachine.Register("machine", 0))
            .state();
    nodes.get("a").tell(new MembershipInput.Learned(later));
    then().isEmpty();
    assertThat(helloFromA().version()).isGreaterThan(founding.version());
    assertThat(helloFromA().progress()).isEqualTo(ChangeProgress.NONE);

    nodes.get("a").tell(new MembershipInput.Progressed(later.version(), progress));
    pass(LONG_ENOUGH);
    assertThat(helloFromA().progress()).isEqualTo(progress);
  }

  private Hello helloFromA() {
    return view("b").contacts().get(view("a").self()).hello();
  }

  private void run(String... ids) {
    for (String id : ids) {
      launch(id, IDS);
    }
    pass(LONG_ENOUGH);
  }

  private void launch(String id, List<String> configured) {
    var voters = new TreeMap<String, String>();
    configured.forEach(voter -> voters.put(voter, voter));
    var settings = new NodeSettings(Optional.of(id), id, voters, TUNING);
    var peers = new Peers(settings, () -> now(), () -> 1, this::carry);
    var host =
        new VoterMembership.Host(peers, random.nextLong(), random::nextLong, view -> {}, List::of);
    directories.put(id, peers);
    nodes.put(id, spawn(VoterMembership.create(host, diskOf(id).store())));
  }

  private void carry(String address, Envelope envelope) {
    Optional.ofNullable(nodes.get(address))
        .ifPresent(node -> node.tell((Hello) envelope.message()));
  }

  private void crash(String id) {
    stop(nodes.remove(id));
    directories.remove(id);
  }

  private void wipe(String id) {
    crash(id);
    disks.remove(id);
  }

  private TestDisk diskOf(String id) {
    return disks.computeIfAbsent(id, unused -> new TestDisk());
  }

  private View view(String id) {
    return directories.get(id).view();
  }

  private String problemOf(String id) {
    return view(id).problem().orElse("");
  }

  private List<String> voting() {
    return IDS.stream()
        .filter(id -> directories.containsKey(id) && view(id).cleared() && view(id).keepsLogs())
        .toList();
  }
}
