package dev.synod.paxos;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static dev.synod.fixture.Cast.valueWith;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.fixture.TestDisk;
import dev.synod.paxos.Indication.Chosen;
import dev.synod.paxos.Indication.Decide;
import dev.synod.paxos.Indication.NewLeader;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The properties that take several processes: three stacks of this package's layers alone, with a
 * scripted Ω.
 */
class PaxosTest extends LayerTest<Void> {
  private static final Duration LONG_ENOUGH = Duration.ofSeconds(4);

  private record Raised(ProcessId at, Indication indication) {}

  private final Map<ProcessId, List<TestDisk>> disks = new HashMap<>();
  private final Map<ProcessId, ActorRef<Object>> stacks = new ConcurrentHashMap<>();
  private final List<Raised> history = new ArrayList<>();
  private BiPredicate<ProcessId, Sent> arrives = (from, sent) -> true;
  private int transmissions;

  @BeforeEach
  void startAll() {
    for (ProcessId voter : VOTERS.voters()) {
      disks.put(voter, List.of(new TestDisk(), new TestDisk(), new TestDisk()));
      restart(voter);
    }
  }

  @Test
  void ec2AllStartTheSameLastEpochOnceOmegaSettles() {
    for (int i = 0; i < 5; i++) {
      trust(B, B, C);
      trust(C, B, C);
    }
    trust(A, A, B, C);
    pass(LONG_ENOUGH);

    Epoch last = lastEpochAt(A);
    pass(LONG_ENOUGH);
    assertThat(last.leader()).isEqualTo(A);
    assertThat(VOTERS.voters()).extracting(this::lastEpochAt).containsOnly(last);
  }

  @Test
  void ec2AFollowerThatMovedOnIsFoundByTheNewEpochThatIsNeverRetired() {
    trust(A, A, B, C);
    pass(LONG_ENOUGH);
    trust(C, C);
    trust(A, C);
    pass(LONG_ENOUGH);
    assertThat(VOTERS.voters()).extracting(this::lastEpochAt).containsOnly(new Epoch(4, A));
  }

  @Test
  void oneProcessThatTrustsAnotherLeaderDrivesNoEpochUp() {
    trust(A, A, B);
    trust(C, C);
    pass(LONG_ENOUGH);
    propose(A, 1, X);
    pass(LONG_ENOUGH);
    assertThat(lastEpochAt(A)).isEqualTo(new Epoch(1, A));
    assertThat(decisionsAt(B)).containsExactly(new Decide(1, X));
  }

  @Test
  void luc1AMajorityDecidesAndAProcessThatMissedItLearnsWithoutCrashing() {
    isolate(C);
    trust(A, A, B, C);
    propose(A, 1, X);
    pass(LONG_ENOUGH);
    assertThat(decisionsAt(B)).containsExactly(new Decide(1, X));
    assertThat(decisionsAt(C)).isEmpty();

    arrives = (from, sent) -> true;
    pass(LONG_ENOUGH);
    assertThat(decisionsAt(C)).containsExactly(new Decide(1, X));
  }

  @Test
  void luc1TheLossOfEveryFirstTransmissionDeadlocksNothing() {
    var seen = new HashSet<Sent>();
    arrives = (from, sent) -> !seen.add(sent);
    trust(A, A, B, C);
    propose(A, 1, X);
    pass(LONG_ENOUGH.multipliedBy(2));
    assertThat(VOTERS.voters())
        .extracting(this::decisionsAt)
        .containsOnly(List.of(new Decide(1, X)));
  }

  @Test
  void aMinorityDecidesNothing() {
    isolate(A);
    trust(A, A, B, C);
    propose(A, 1, X);
    pass(LONG_ENOUGH);
    assertThat(raised(Chosen.class, at -> true)).isEmpty();
  }

  @Test
  void luc3ADecisionKnownToOneProcessSurvivesTheCrashOfAll() {
    arrives =
        (from, sent) ->
            sent.to().equals(A)
                || (sent.to().equals(B) && !(sent.message() instanceof EpochMessage.Decided));
    trust(A, B, A);
    propose(A, 1, X);
    assertThat(decisionsAt(A)).containsExactly(new Decide(1, X));

    isolate(A);
    VOTERS.voters().forEach(this::restart);
    trust(C, B, C);
    propose(C, 1, Y);
    pass(LONG_ENOUGH);
    assertThat(decisionsAt(C)).containsExactly(new Decide(1, X));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void luc2AndLuc3HoldUnderLossCrashesAndAWrongOmega(long seed) {
    var random = new Random(seed);
    var proposed = new HashSet<Chosen>();
    arrives = (from, sent) -> random.nextInt(4) > 0;
    for (int step = 0; step < 40; step++) {
      ProcessId leader = VOTERS.voters().get(random.nextInt(3));
      ProcessId other = VOTERS.voters().get(random.nextInt(3));
      for (long slot = 1; slot <= 1 + step / 4; slot++) {
        proposed.add(new Chosen(slot, valueWith(leader.name() + slot)));
        propose(leader, slot, valueWith(leader.name() + slot));
      }
      trust(leader, other, leader);
      pass(Duration.ofMillis(random.nextInt(300)));
      if (random.nextInt(3) == 0) {
        restart(other);
      }
    }

    var chosen = Set.copyOf(raised(Chosen.class, at -> true));
    assertThat(chosen).as("LUC2").hasSizeGreaterThan(3).isSubsetOf(proposed);
    assertThat(chosen).as("LUC3").extracting(Chosen::slot).doesNotHaveDuplicates();
    assertThat(raised(Decide.class, at -> true))
        .isNotEmpty()
        .allMatch(decide -> chosen.contains(new Chosen(decide.slot(), decide.value())));
  }

  @Test
  void theSendRateStaysFlatOverTimeAndHistory() {
    trust(A, A, B, C);
    var rates = new ArrayList<Integer>();
    for (long slot = 1; slot <= 4; slot++) {
      propose(A, slot, X);
      pass(LONG_ENOUGH);
      transmissions = 0;
      pass(Duration.ofSeconds(10));
      rates.add(transmissions);
    }
    assertThat(decisionsAt(B)).hasSize(4);
    assertThat(rates).as("each second three NEWEPOCHs and three DECIDEDs").containsOnly(60);
  }

  private void isolate(ProcessId voter) {
    arrives = (from, sent) -> from.equals(voter) == sent.to().equals(voter);
  }

  private void trust(ProcessId leader, ProcessId... at) {
    for (ProcessId voter : at) {
      tellAt(voter, new LoggedEpochChange.Trust(VOTERS, leader));
    }
  }

  private void propose(ProcessId at, long slot, Value value) {
    tellAt(at, new Propose(slot, value));
  }

  private void tellAt(ProcessId at, Object event) {
    stacks.get(at).tell(event);
    then().as("no stack has failed").isEmpty();
  }

  private Epoch lastEpochAt(ProcessId voter) {
    List<NewLeader> all = raised(NewLeader.class, voter::equals);
    return all.get(all.size() - 1).epoch();
  }

  private List<Decide> decisionsAt(ProcessId voter) {
    return raised(Decide.class, voter::equals);
  }

  private <T> List<T> raised(Class<T> kind, Predicate<ProcessId> where) {
    return history.stream()
        .filter(raised -> where.test(raised.at()) && kind.isInstance(raised.indication()))
        .map(raised -> kind.cast(raised.indication()))
        .toList();
  }

  private void restart(ProcessId voter) {
    Optional.ofNullable(stacks.get(voter)).ifPresent(this::stop);
    stacks.put(voter, spawn(Behaviors.setup(context -> stack(voter, context))));
  }

  /** The layers tell each other in a circle, which their parent closes. */
  private Behavior<Object> stack(ProcessId self, ActorContext<Object> context) {
    List<TestDisk> own = disks.get(self);
    var settings =
        new LoggedEpochConsensus.Settings(self, VOTERS, Duration.ZERO, TUNING.maxBatchBytes());
    var lep =
        context.spawnAnonymous(
            LoggedEpochConsensus.create(
                settings,
                own.get(0).store(),
                linksOf(self, context),
                context.getSelf().narrow(),
                notice -> {}));
    var luc =
        context.spawnAnonymous(
            LoggedLeaderDrivenConsensus.create(
                self,
                own.get(1).store(),
                Duration.ZERO,
                lep,
                indication -> history.add(new Raised(self, indication))));
    var lec =
        context.spawnAnonymous(
            LoggedEpochChange.create(
                self, own.get(2).store(), linksOf(self, context), luc.narrow()));
    context.getChildren().forEach(context::watch);
    return Behaviors.receiveMessage(
        event -> {
          if (event instanceof LoggedEpochChange.Input input) {
            lec.tell(input);
          } else if (event instanceof LoggedEpochConsensus.Input input) {
            lep.tell(input);
          } else {
            luc.tell((LoggedLeaderDrivenConsensus.Input) event);
          }
          return Behaviors.same();
        });
  }

  private Links linksOf(ProcessId self, ActorContext<Object> context) {
    FairLossLink fll =
        (to, message) -> {
          transmissions++;
          if (to.equals(self) || arrives.test(self, sent(to, message))) {
            stacks.get(to).tell(message);
          }
        };
    var sl =
        context.spawnAnonymous(
            StubbornLinks.create(TUNING.retransmitAfter(), TUNING.progressInterval(), fll));
    return new Links(fll, context.spawnAnonymous(StubbornBroadcast.create(sl))::tell);
  }
}
