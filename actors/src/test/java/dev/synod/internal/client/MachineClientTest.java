package dev.synod.internal.client;

import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.fixture.LayerTest;
import dev.synod.fixture.Unused;
import dev.synod.internal.Tuning;
import dev.synod.internal.events.FeedHost;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Fetch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // Many calls only fill a batch.
class MachineClientTest extends LayerTest<Object> implements Replicas {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final long CALLER = 7;

  private record Sent(String to, long sequence, int commands) {}

  private final Queue<Runnable> callbackThreads = new ArrayDeque<>();
  private final Queue<Runnable> duringPauses = new ArrayDeque<>();
  private final CallContext node =
      new CallContext(
          Tuning.from(
              ConfigFactory.parseString("synod.call-memory = 64MiB")
                  .withFallback(KIT.system().settings().config())),
          new Codec(KIT.system()),
          LayerTest::now,
          () -> CALLER,
          callbackThreads::add,
          () -> Optional.ofNullable(duringPauses.poll()).ifPresent(Runnable::run),
          "pekko.actor.default-dispatcher",
          this::spawn);
  private Optional<String> leader = Optional.empty();
  private Optional<String> obstacle = Optional.empty();
  private final MachineClient<String, String> client = machine("seats");

  @Override
  public List<String> candidates() {
    return List.of("b", "c");
  }

  @Override
  public String addressOf(ProcessId voter) {
    return voter.name();
  }

  @Override
  public void submit(String address, Batch batch, boolean resent) {
    if (batch.isFetch()) {
      neighbour().tell(node.codec().decode(batch.controlRecord()));
      return;
    }
    int commands = batch.opensSession() ? 0 : batch.count();
    neighbour().tell(new Sent(address, batch.sequence(), commands));
  }

  @Override
  public Optional<String> refusal() {
    return Optional.empty();
  }

  @Override
  public Optional<String> obstacle() {
    return obstacle;
  }

  @Test
  void aTimeoutBlamesTheMajorityOnlyWhereNoLeaderIsKnown() {
    assertThat(timeOut(ask())).contains("no majority");
    leader = Optional.of("b");
    assertThat(timeOut(ask())).contains("voter b", "no replica").doesNotContain("majority");
    leader = Optional.empty();
    obstacle = Optional.of("the disk is full");
    assertThat(timeOut(ask())).contains("the disk is full").doesNotContain("majority");
  }

  @Test
  void theReasonsOfAllWhoDeclinedOutlastRetriesAndRerouting() {
    var call = ask();
    then().containsExactly(new Sent("b", 0, 0));
    client.deliver(new Answer.Declined(C, CALLER, "c lacks it"));
    client.deliver(new Answer.Declined(B, CALLER, "b lacks it"));
    client.leaderChanged();
    assertThat(timeOut(call))
        .contains("no voter can run the machine", "b lacks it", "c lacks it")
        .doesNotContain("majority");
  }

  @Test
  void aMachineThatWasStartingIsNotBlamedOnceItHasOpenedTheSession() {
    var call = ask();
    then().containsExactly(new Sent("b", 0, 0));
    client.deliver(new Answer.Declined(B, CALLER, "b is catching up"));
    client.deliver(new Answer.Opened(B, CALLER, 1));
    assertThat(timeOut(call)).doesNotContain("catching up");
  }

  @Test
  void batchesShrinkToWhatTheirRepliesLeaveRoomFor() {
    open();
    IntStream.range(0, 50).forEach(call -> ask());
    client.deliver(
        new Answer.Replies(B, CALLER, 1, 0, List.of(new Outcome.Returned("r".repeat(300_000)))));
    runCallbacks();
    then().containsExactly(new Sent("b", 2, 3));
  }

  @Test
  void machinesTakeTurnsAtTheRoomForRepliesAndSilentOnesLoseTheirs() {
    IntStream.range(0, 130).forEach(n -> machine("m" + n).query("query", TIMEOUT));
    then().hasSize(128);
    machine("synod.leases").query("query", TIMEOUT);
    then().hasSize(1);
    pass(Duration.ofMillis(2100));
    client.query("query", TIMEOUT);
    then().last().isEqualTo(new Sent("b", 1, 1));
  }

  @Test
  void pendingCallsAreBoundedOverAllMachinesAndLeaveEachALittle() {
    String command = "c".repeat(1000);
    long admitted = 0;
    for (int n = 0; n < 10; n++) {
      var stuck = machine("m" + n);
      while (!stuck.ask(command, TIMEOUT).toCompletableFuture().isDone()) {
        admitted += command.length();
      }
    }
    assertThat(admitted).isBetween(32L << 20, 48L << 20);
    assertThat(ask()).isNotDone();
    IntStream.range(0, 10).forEach(call -> client.ask(command, TIMEOUT));
    assertFails(
        client.ask(command, TIMEOUT).toCompletableFuture(),
        NotAppliedException.class,
        "synod.call-memory");

    pass(TIMEOUT.plusMillis(40));
    runCallbacks();
    assertThat(
            IntStream.range(0, 100)
                .mapToObj(n -> client.ask(command, TIMEOUT).toCompletableFuture()))
        .noneMatch(CompletableFuture::isDone);
  }

  @Test
  void repliesThatWaitForCallbacksAreBounded() {
    open();
    var calls = Stream.generate(this::ask).limit(8).toList();
    answer(1, 1);
    runCallbacks();
    then().containsExactly(new Sent("b", 2, 8));
    var large = new Outcome.Returned("done", 16 << 20);
    client.deliver(new Answer.Replies(B, CALLER, 2, 0, Collections.nCopies(8, large)));
    assertFails(calls.get(7), OutcomeUnknownException.class, "wait for this node's callbacks");
    assertThat(calls.get(6)).isCompletedWithValue("done");
  }

  @Test
  void piecesAreFetchedOnceEachAndThoseOfTwoEditionsAreNeverMixed() {
    var call = open();
    var paused = new Answer.Paused(B, CALLER, 1);
    var batch = new Batch.Id(CALLER, 1);
    List.of(piece(1, 0, "ab"), piece(2, 2, "CD"), paused, paused).forEach(client::deliver);
    then().containsExactly(new Fetch(batch, 0, 1, 2));
    List.of(piece(2, 0, "AB"), piece(1, 2, "cd"), piece(2, 2, "CD"), paused)
        .forEach(client::deliver);
    then().containsExactly(Fetch.nothing(batch));
    runCallbacks();
    assertThat(call).isCompletedWithValue("ABCD");
  }

  @Test
  void aReplyIsGivenUpOnlyOnceTheReplicaThatWasSlowLacksItToo() {
    var call = open();
    after(Duration.ofMillis(700)).contains(new Sent("c", 1, 1));
    client.deliver(new Answer.Skipped(C, CALLER, 1));
    after(Duration.ofMillis(200)).contains(new Sent("b", 1, 1));
    runCallbacks();
    assertThat(call).isNotDone();
    client.deliver(new Answer.Skipped(B, CALLER, 1));
    then();
    client.deliver(new Answer.Skipped(C, CALLER, 1));
    then();
    assertFails(call, OutcomeUnknownException.class, "no replica has kept");
  }

  @Test
  void aCommandThatWasNeverSentIsNotApplied() {
    var call = ask();
    pass(TIMEOUT.plusMillis(40));
    assertFails(call, NotAppliedException.class, "timed out");
  }

  @Test
  void aCommandThatTimedOutInFlightIsUnknownAndIsNotSentAgain() {
    var call = open();
    pass(TIMEOUT.plusMillis(40));
    assertFails(call, OutcomeUnknownException.class, "timed out");
    heard();
    pass(TIMEOUT);
    assertThat(heard(Sent.class)).isNotEmpty().allMatch(sent -> sent.commands() == 0);
  }

  @Test
  void repeatsEndOnceNoCallWaitsAndTheNextCallBringsThemBack() {
    open();
    pass(TIMEOUT.multipliedBy(2));
    runCallbacks();
    heard();
    client.leaderChanged();
    after(TIMEOUT).isEmpty();

    var next = ask();
    assertThat(heard(Sent.class)).extracting(Sent::sequence).containsExactly(1L);
    answer(1, 0);
    pass(Duration.ofMillis(60));
    assertThat(heard(Sent.class)).extracting(Sent::sequence).containsExactly(2L);
    answer(2, 1);
    runCallbacks();
    assertThat(next).isCompletedWithValue("done");
  }

  @Test
  void repeatsSlowDownToOneASecondUntilTheLeaderChanges() {
    client.ask("command", Duration.ofMinutes(1));
    pass(Duration.ofSeconds(10));
    heard();
    after(Duration.ofSeconds(10)).hasSizeBetween(9, 11);
    client.leaderChanged();
    after(Duration.ofMillis(700)).hasSizeGreaterThan(2);
  }

  @Test
  void aSilentReplicaIsGivenUpForAnother() {
    open();
    after(Duration.ofMillis(700)).contains(new Sent("c", 1, 1));
  }

  @Test
  void callersWhoWereJustAnsweredShareTheNextBatchWithThoseWhoWaited() {
    open();
    ask();
    then().isEmpty();
    duringPauses.add(this::ask);
    answer(1, 1);
    then().isEmpty();
    runCallbacks();
    then().containsExactly(new Sent("b", 2, 2));
  }

  @Test
  void aBatchGoesOnceItStopsGrowing() {
    open();
    ask();
    answer(1, 1);
    runCallbacks();
    then().containsExactly(new Sent("b", 2, 1));
  }

  @Test
  void aBatchThatKeepsGrowingGoesAllTheSame() {
    open();
    IntStream.range(0, 12).forEach(call -> ask());
    answer(1, 1);
    runCallbacks();
    then().containsExactly(new Sent("b", 2, 12));
    duringPauses.addAll(Collections.nCopies(12, this::ask));
    answer(2, 12);
    runCallbacks();
    then().containsExactly(new Sent("b", 3, 8));
  }

  @Test
  void aStuckCallbackThreadIsRelievedAndHoldsNoBatchBack() {
    var call = open();
    ask();
    answer(1, 1);
    callbackThreads.clear();
    after(Duration.ofMillis(60)).containsExactly(new Sent("b", 2, 1));
    runCallbacks();
    assertThat(call).isCompletedWithValue("done");
  }

  @Test
  void onlyTheReplicaInUseCanSendACallerElsewhere() {
    var call = open();
    for (int repeat = 0; repeat < 3; repeat++) {
      client.deliver(new Answer.Skipped(B, CALLER, 1));
    }
    then().containsExactly(new Sent("c", 1, 1));
    runCallbacks();
    assertThat(call).isNotDone();
  }

  @Test
  void callbackThreadsJoinForAsLongAsASettledCallWaits() {
    open();
    answer(1, 1);
    pass(Duration.ofSeconds(3));
    assertThat(callbackThreads).hasSizeGreaterThan(100);
  }

  @Test
  void aCallBeyondTheLimitIsRefusedAtOnce() {
    var admitted = new ArrayList<CompletableFuture<String>>();
    for (int call = 0; call < TUNING.maxPendingCalls(); call++) {
      admitted.add(ask());
    }
    assertFails(ask(), NotAppliedException.class, "synod.max-pending-calls");
    assertThat(admitted).noneMatch(CompletableFuture::isDone);
  }

  private MachineClient<String, String> machine(String name) {
    return new MachineClient<>(name, node, this, () -> leader, Unused.of(FeedHost.class));
  }

  private static Answer piece(long edition, int offset, String part) {
    return new Answer.Piece(B, CALLER, 1, 0, edition, 4, offset, text(part));
  }

  private String timeOut(CompletableFuture<String> call) {
    pass(TIMEOUT.plusMillis(40));
    runCallbacks();
    return call.handle((reply, failure) -> failure.getMessage()).getNow("");
  }

  private CompletableFuture<String> ask() {
    return client.ask("command", TIMEOUT).toCompletableFuture();
  }

  private CompletableFuture<String> open() {
    var call = ask();
    then().containsExactly(new Sent("b", 0, 0));
    client.deliver(new Answer.Opened(B, CALLER, 1));
    then().containsExactly(new Sent("b", 1, 1));
    return call;
  }

  private void answer(long sequence, int commands) {
    List<Outcome> outcomes = Collections.nCopies(commands, new Outcome.Returned("done"));
    client.deliver(new Answer.Replies(B, CALLER, sequence, 0, outcomes));
  }

  private void runCallbacks() {
    while (!callbackThreads.isEmpty()) {
      callbackThreads.remove().run();
    }
  }

  private void assertFails(CompletableFuture<String> call, Class<?> type, String reason) {
    runCallbacks();
    assertThat(call.handle((reply, failure) -> failure).getNow(null))
        .isInstanceOf(type)
        .hasMessageContaining(reason);
  }
}
