package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.paxos.EventualLeaderDetector.Heartbeat;
import dev.synod.paxos.EventualLeaderDetector.Host;
import dev.synod.paxos.EventualLeaderDetector.Input;
import dev.synod.paxos.EventualLeaderDetector.Resign;
import dev.synod.paxos.EventualLeaderDetector.Suspect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Three detectors, on links that the test can cut in either direction. */
class EventualLeaderDetectorTest extends LayerTest<EventualLeaderDetector.Input> {
  private static final ProcessId NOBODY = ProcessId.NOBODY;
  private static final Duration SETTLED = Duration.ofSeconds(2);

  private record Link(ProcessId from, ProcessId to) {}

  private final Map<ProcessId, ActorRef<Input>> detectors = new ConcurrentHashMap<>();
  private final Map<ProcessId, List<ProcessId>> trusts = new HashMap<>();
  private final Set<Link> cut = new HashSet<>();
  private final Set<ProcessId> cannotWrite = new HashSet<>();
  private long incarnations;
  private int heartbeats;

  @Test
  void departureTrustIsRaisedAfterEveryStart() {
    startAlone(VOTERS).containsExactly(new LoggedEpochChange.Trust(VOTERS, NOBODY));
    var single = new Configuration(0, List.of(A));
    startAlone(single).containsExactly(new LoggedEpochChange.Trust(single, A));
  }

  @Test
  void aProcessTrustsItselfOnlyOnceAMajorityChoosesIt() {
    startAlone(VOTERS);
    upon(fromB(1, 0, NOBODY)).isEmpty();
    upon(fromB(2, 2, A)).containsExactly(trust(A));
  }

  @Test
  void lateForeignAndUnknownHeartbeatsAreIgnored() {
    startAlone(VOTERS);
    upon(fromB(5, 1, B)).containsExactly(trust(B));
    upon(fromB(4, 0, NOBODY), new Heartbeat(B, 1, 1, 6, true, 0, 0, NOBODY)).isEmpty();
    upon(new Suspect(B)).containsExactly(trust(NOBODY));
    upon(new Heartbeat(new ProcessId("b", 99), 0, 1, 7, true, 1, 1, B)).isEmpty();
  }

  @Test
  void theTimeoutGrowsAfterAFalseSuspicion() {
    startAlone(VOTERS);
    upon(fromB(1, 1, B));
    after(TUNING.suspectAfter()).isEmpty();
    after(Duration.ofMillis(200)).containsExactly(trust(NOBODY));
    upon(fromB(2, 1, B)).containsExactly(trust(B));
    after(Duration.ofMillis(1400)).isEmpty();
    after(Duration.ofMillis(200)).containsExactly(trust(NOBODY));
  }

  @Test
  void aReturningLeaderDoesNotUnseatItsSuccessor() {
    ProcessId old = elect();
    stop(detectors.get(old));
    ProcessId successor = agreedAmong(VOTERS.votersExcept(old));
    assertThat(successor).isNotEqualTo(old);

    var before = List.copyOf(trusts.get(successor));
    startDetector(old);
    assertThat(agreedAmong(VOTERS.voters())).isEqualTo(successor);
    assertThat(trusts.get(successor)).isEqualTo(before);
    assertThat(trusts.get(old)).doesNotContain(old);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLeaderThatCanOnlySendOrOnlyReceiveIsReplaced(boolean canSend) {
    ProcessId old = elect();
    VOTERS.voters().forEach(peer -> cut.add(canSend ? new Link(peer, old) : new Link(old, peer)));
    assertThat(agreedAmong(VOTERS.votersExcept(old))).isNotEqualTo(old);
    assertThat(trustedBy(old)).isEqualTo(NOBODY);
  }

  @Test
  void inAChainTheLeaderStaysAndNoRivalTrustsItself() {
    ProcessId leader = elect();
    ProcessId far = VOTERS.votersExcept(leader).get(0);
    trusts.get(far).clear();
    cut.addAll(List.of(new Link(leader, far), new Link(far, leader)));
    assertThat(agreedAmong(VOTERS.votersExcept(far))).isEqualTo(leader);
    assertThat(trusts.get(far)).isNotEmpty().doesNotContain(far);
  }

  @Test
  void aLeaderThatCannotWriteGivesWayAndStaysBehind() {
    ProcessId old = elect();
    cannotWrite.add(old);
    ProcessId successor = agreedAmong(VOTERS.voters());
    cannotWrite.clear();
    assertThat(agreedAmong(VOTERS.voters())).isEqualTo(successor).isNotEqualTo(old);
  }

  @Test
  void aLeaderThatResignsIsReplacedWithoutATimeout() {
    ProcessId old = elect();
    detectors.get(old).tell(new Resign());
    pass(Duration.ZERO);
    ProcessId successor = trustedBy(old);
    assertThat(successor).isNotIn(old, NOBODY).isEqualTo(trustedBy(successor));
  }

  @Test
  void whenAllResignOneStillLeads() {
    elect();
    detectors.values().forEach(detector -> detector.tell(new Resign()));
    pass(Duration.ZERO);
    assertThat(detectors.keySet().stream().map(this::trustedBy).distinct())
        .singleElement()
        .isNotEqualTo(NOBODY);
  }

  @Test
  void theSendRateStaysFlat() {
    elect();
    for (int window = 0; window < 5; window++) {
      heartbeats = 0;
      pass(SETTLED);
      assertThat(heartbeats).as("six links, five times a second").isEqualTo(60);
    }
  }

  private ListAssert<Object> startAlone(Configuration voters) {
    return start(EventualLeaderDetector.create(host(A), voters, (to, beat) -> {}, neighbour()));
  }

  private static Heartbeat fromB(long beat, long ticket, ProcessId choice) {
    return new Heartbeat(B, 0, 1, beat, true, ticket, ticket, choice);
  }

  private static Object trust(ProcessId leader) {
    return new LoggedEpochChange.Trust(VOTERS, leader);
  }

  private ProcessId elect() {
    VOTERS.voters().forEach(this::startDetector);
    return agreedAmong(VOTERS.voters());
  }

  private ProcessId agreedAmong(List<ProcessId> voters) {
    pass(SETTLED.multipliedBy(2));
    ProcessId leader = trustedBy(voters.get(0));
    assertThat(voters).contains(leader).extracting(this::trustedBy).containsOnly(leader);
    return leader;
  }

  private ProcessId trustedBy(ProcessId voter) {
    List<ProcessId> all = trusts.get(voter);
    return all.get(all.size() - 1);
  }

  private void startDetector(ProcessId self) {
    var raised = new ArrayList<ProcessId>();
    trusts.put(self, raised);
    ActorRef<LoggedEpochChange.Trust> subscriber =
        spawn(
            Behaviors.receiveMessage(
                trust -> {
                  raised.add(trust.leader());
                  return Behaviors.same();
                }));
    detectors.put(
        self, spawn(EventualLeaderDetector.create(host(self), VOTERS, this::carry, subscriber)));
  }

  private void carry(ProcessId to, Message message) {
    var heartbeat = (Heartbeat) message;
    heartbeats++;
    if (detectors.containsKey(to) && !cut.contains(new Link(heartbeat.sender(), to))) {
      detectors.get(to).tell(heartbeat);
    }
  }

  private Host host(ProcessId self) {
    return new Host(
        self,
        ++incarnations,
        TUNING.heartbeatInterval(),
        TUNING.suspectAfter(),
        () -> now(),
        () -> !cannotWrite.contains(self));
  }
}
