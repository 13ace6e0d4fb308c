package dev.synod.internal.replica;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.fixture.Cast;
import dev.synod.fixture.LayerTest;
import dev.synod.internal.Tuning;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.events.EventMemory;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.Delivery.AskConsumed;
import dev.synod.internal.log.Delivery.Await;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Evaluate;
import dev.synod.internal.log.Delivery.Replayed;
import dev.synod.internal.log.Delivery.Restore;
import dev.synod.internal.log.Delivery.TakeSnapshot;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Answer.Expired;
import dev.synod.internal.protocol.Answer.Opened;
import dev.synod.internal.protocol.Answer.Replies;
import dev.synod.internal.protocol.Answer.Skipped;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Fetch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Outcome.Failed;
import dev.synod.internal.protocol.Outcome.Kind;
import dev.synod.internal.protocol.Outcome.Returned;
import dev.synod.internal.protocol.Outcome.Serialized;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.timers.Alarm;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;
import org.assertj.core.api.ListAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A replica whose machine appends each command to a string, and replies with the result. */
class ReplicaTest extends LayerTest<Delivery> {
  private static final Codec CODEC = new Codec(KIT.system());

  /** The reply window is 16 KiB, the largest reply 256 KiB, and 512 KiB of replies are kept. */
  private static final Tuning SMALL =
      Tuning.from(
          ConfigFactory.parseString("synod.call-memory = 1MiB")
              .withFallback(KIT.system().settings().config()));

  private static final String CLIENT = "client:1";
  private static final long CALLER = 7;

  private final List<Object> published = new ArrayList<>();
  private Function<String, Applied<Object, Object>> behaviour = next -> Applied.of(next, next);
  private Optional<String> problem = Optional.empty();
  private long slot;
  private long queries;

  @BeforeEach
  void openASession() {
    restart();
    upon(new Restore(Snapshot.initial(VOTERS)));
    open(CALLER).containsExactly(new Opened(A, CALLER, 1));
  }

  @Test
  void appliesABatchOnceAndAnswersARepeatFromMemory() {
    var replies = replies(1, returned("a"), returned("ab"));
    submit(batch(1, command("a"), command("b"))).containsExactly(replies);
    submit(batch(1, command("a"), command("b"))).containsExactly(replies);
    assertState("ab");
  }

  @Test
  void aBatchThatOvertookAnotherWaitsToBeSentAgain() {
    submit(batch(2, command("b"))).isEmpty();
    submit(batch(1, command("a")));
    submit(batch(2, command("b"))).containsExactly(replies(2, returned("ab")));
  }

  @Test
  void aControlBatchReachesNeitherTheMachineNorACaller() {
    Batch control = Batch.control(CODEC.encode(text("a")));
    Batch read = Batch.split(control.bytes()).get(0);
    assertThat(read.isControl()).isTrue();
    assertThat(CODEC.decode(read.controlRecord())).isEqualTo(text("a"));
    submit(control).isEmpty();
    assertState("");
  }

  @Test
  void onlyTheReplicaThatWasAskedReplies() {
    upon(deliver(batch(1, command("a")))).isEmpty();
    assertState("a");
  }

  @Test
  void theLeastActiveSessionIsForgottenAndNeverComesBack() {
    open(8);
    submit(batch(1, command("a")));
    open(9);
    var stale = Batch.of(8, 2, 1, 0, List.of(command("b")));
    submit(stale).containsExactly(new Expired(A, 8));
    submit(batch(2, command("c"))).containsExactly(replies(2, returned("ac")));
    open(8).containsExactly(new Opened(A, 8, 4));
    submit(stale).containsExactly(new Expired(A, 8));
    assertState("ac");
  }

  @Test
  void aRequestIdAppliesOnceWhoeverSendsIt() {
    submit(batch(1, identified("a"), identified("a")))
        .containsExactly(replies(1, returned("a"), returned("a")));
    open(8);
    submit(Batch.of(8, 2, 1, 0, List.of(identified("a"))))
        .containsExactly(new Replies(A, 8, 1, 0, List.of(returned("a"))));
    assertState("a");
  }

  @Test
  void aLogOfFormatOneForgetsRequestIdsByItsCountAsItDidThen() {
    submit(batch(1, identified("a"), identified("b"), identified("a"), identified("c")));
    submit(batch(2, identified("b"), identified("c"), identified("a")));
    assertState("abca");
  }

  @Test
  void oldRepliesAreDroppedBySizeButTheirIdsAreRemembered() {
    submit(Batch.opening(8, new Batch.Limits(2, Batch.Limits.BY_TIME)));
    behaviour = next -> Applied.of("", next + "r".repeat(10_000));
    upon(
        deliver(
            batch(
                1,
                IntStream.range(0, 40).mapToObj(n -> identified("" + n)).toArray(Command[]::new))));
    behaviour = next -> raise(new AssertionError("applied again"));
    tell(new Await(new Batch.Id(CALLER, 2), Submit.LOCAL));
    tell(deliver(batch(2, identified("0"), identified("39"))));
    List<Outcome> outcomes = heard(Replies.class).get(0).outcomes();
    assertThat(outcomes.get(0)).asString().contains("was applied before");
    assertThat(outcomes.get(1)).isEqualTo(returned("39" + "r".repeat(10_000)));
  }

  @Test
  void anImageOfFormatOneKeepsItsIdsAndReplies() {
    var image =
        new MachineImage(
            text("a"),
            new Batch.Limits(2, 2),
            1,
            List.of(new MachineImage.SessionImage(CALLER, 1, 1)),
            List.of(new MachineImage.RequestImage("id-a", new Serialized(text("then")))),
            Optional.empty(),
            Optional.empty(),
            0,
            Optional.empty());
    upon(new Restore(new Snapshot(++slot, VOTERS, CODEC.encode(image))));
    submit(Batch.opening(8, new Batch.Limits(2, Batch.Limits.BY_TIME)));
    submit(batch(2, identified("b"), identified("c"), identified("a")))
        .containsExactly(replies(2, returned("ab"), returned("abc"), returned("then")));
  }

  @Test
  void idsGoOnlyOnceTheLogSaysThatTheyAreOldAndNoCallerCanShrinkTheTable() {
    submit(Batch.opening(8, new Batch.Limits(9, Batch.Limits.BY_TIME)));
    submit(Batch.opening(9, new Batch.Limits(9, 1)));
    submit(batch(1, identified("a"), identified("b"), identified("c"), identified("d")));
    control(new RequestControl.Expire(1, 1));
    submit(batch(2, identified("b"), identified("a")));
    assertState("abcda");
    control(new RequestControl.Expire(5, 3));
    submit(batch(3, identified("c"), identified("b")));
    assertState("abcdab");
  }

  @Test
  void whileAVoterIsFullNewIdsAreRefusedAndOldOnesAnsweredUntilItFallsSilent() {
    submit(Batch.opening(8, new Batch.Limits(2, Batch.Limits.BY_TIME)));
    submit(batch(1, identified("a")));
    control(new RequestControl.Full("b", true));
    Snapshot snapshot = takeSnapshot();
    restart();
    upon(new Restore(snapshot));
    submit(batch(2, identified("a"), identified("b"), command("c")))
        .singleElement()
        .asString()
        .contains("NOT_APPLIED", "voter b has no memory", "synod.call-memory");
    assertState("ac");

    pass(SMALL.requestIdRetention().plusSeconds(1));
    var lift = new RequestControl.Full("b", false);
    submit(batch(3, identified("b"))).contains(Batch.control(CODEC.encode(lift)));
    control(lift);
    submit(batch(4, identified("b"))).containsExactly(replies(4, returned("acb")));
  }

  private static Stream<RuntimeException> unspeakable() {
    return Stream.<Supplier<String>>of(
            () -> raiseText(new IllegalStateException()),
            () -> raiseText(new StackOverflowError()),
            () -> null,
            () -> "x".repeat(10_000_000))
        .map(Unspeakable::new);
  }

  @Test
  void anExceptionWhoseTextThrowsOrIsHugeHarmsOnlyItsOwnCall() {
    long sequence = 0;
    for (RuntimeException failure : unspeakable().toList()) {
      behaviour = next -> next.endsWith("!") ? raise(failure) : Applied.of("", "fine");
      tell(new Await(new Batch.Id(CALLER, ++sequence), CLIENT));
      tell(deliver(batch(sequence, identified(sequence + "!"), command("a"))));
      assertThat(heard(Replies.class).stream().flatMap(page -> page.outcomes().stream()))
          .satisfiesExactly(
              thrown -> assertThat(((Failed) thrown).kind()).isEqualTo(Kind.MACHINE),
              next -> assertThat(next).isEqualTo(returned("fine")));
    }
  }

  @Test
  void aSnapshotCarriesTheStateTheSessionsAndTheRequestIds() {
    submit(batch(1, identified("a")));
    upon(new Deliver(++slot, Value.stopMarker(Cast.WITHOUT_C)));
    Snapshot snapshot = takeSnapshot();
    assertThat(snapshot.slot()).isEqualTo(slot);
    assertThat(snapshot.configuration()).isEqualTo(Cast.WITHOUT_C);

    restart();
    upon(new Restore(snapshot));
    submit(batch(1, identified("a"))).containsExactly(new Skipped(A, CALLER, 1));
    submit(batch(2, identified("a"), command("b")))
        .containsExactly(replies(2, returned("a"), returned("ab")));
    open(8).containsExactly(new Opened(A, 8, 2));
  }

  @Test
  void anExceptionFailsItsCallAlone() {
    var failure = new IllegalStateException("sold out");
    behaviour = next -> next.endsWith("!") ? raise(failure) : Applied.of(next, next);
    submit(batch(1, command("!"), command("a")))
        .containsExactly(replies(1, new Failed(Kind.MACHINE, failure.toString()), returned("a")));
  }

  /** The reason is cut to a length, and the cut may fall inside a surrogate pair. */
  @ParameterizedTest
  @ValueSource(strings = {"\uD83D", "\uDE00", "😀", "x😀", "\0"})
  void anyExceptionMessageCanBeSentAndSnapshotted(String piece) {
    behaviour = next -> raise(new IllegalStateException(piece + "😀".repeat(1000)));
    tell(new Await(new Batch.Id(CALLER, 1), CLIENT));
    tell(deliver(batch(1, identified("a"))));
    var envelope = new Envelope(1, "group", heard(Replies.class).get(0));
    assertThat(CODEC.decode(CODEC.encode(envelope))).isEqualTo(envelope);
    assertThat(takeSnapshot().slot()).isEqualTo(slot);
  }

  @Test
  void anUndecodableCommandStopsTheReplicaAndIsNeverSkipped() {
    var unknown = new Command(new Payload(12345, "Gone", ByteString.emptyByteString()), null);
    submit(batch(1, unknown)).singleElement().isInstanceOf(ReplicaReport.Detach.class);
    assertThat(problem.orElseThrow()).contains("slot 2", "Gone", "12345");
    submit(batch(2, command("a"))).isEmpty();
  }

  static Stream<Error> errors() {
    return Stream.of(new NoClassDefFoundError("x"), new StackOverflowError("x"), new Error("x"));
  }

  @ParameterizedTest
  @MethodSource("errors")
  void anErrorInApplyStopsTheReplicaAndNotTheVoter(Error error) {
    behaviour = next -> raise(error);
    submit(batch(1, command("a"))).singleElement().isInstanceOf(ReplicaReport.Detach.class);
  }

  @ParameterizedTest
  @MethodSource("errors")
  void anErrorInAQueryFailsThatQueryAlone(Error error) {
    behaviour = next -> raise(error);
    query().containsExactly(replies(1, new Failed(Kind.MACHINE, error.toString())));
  }

  static Stream<Object> unsendable() {
    return Stream.of(new Object(), "r".repeat((int) SMALL.maxReplyBytes() + 1));
  }

  @Test
  void anUnsendableReplyToAQueryDoesNotSayApplied() {
    for (Object reply : unsendable().toList()) {
      behaviour = next -> Applied.of(next, reply);
      query()
          .singleElement()
          .asString()
          .contains("NOT_APPLIED", "cannot be sent")
          .doesNotContain("Applied,");
    }
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("unsendable")
  void anUnsendableReplySaysThatItsCommandWasApplied(Object reply) {
    behaviour = next -> Applied.of(next, reply);
    submit(batch(1, command("a")))
        .singleElement()
        .asString()
        .contains("UNKNOWN", "Applied, but the reply cannot be sent", reply.getClass().getName());
    behaviour = next -> Applied.of(next, next);
    assertState("a");
  }

  @Test
  void aCallerOnThisNodeGetsTheReplyItself() {
    var reply = new Object();
    behaviour = next -> Applied.of(next, reply);
    upon(new Await(new Batch.Id(CALLER, 1), Submit.LOCAL), deliver(batch(1, command("a"))))
        .containsExactly(replies(1, new Returned(reply)));
  }

  @Test
  void largeRepliesComeInPages() {
    String reply = "r".repeat(1000);
    behaviour = next -> Applied.of(next, reply);
    submit(batch(1, command("a"), command("b"), command("c")))
        .containsExactly(
            replies(1, returned(reply), returned(reply)),
            new Replies(A, CALLER, 1, 2, List.of(returned(reply))),
            new Answer.Paused(A, CALLER, 1));
  }

  @Test
  void repliesBeyondTheWindowWaitUntilTheCallerFetchesThem() {
    behaviour = next -> Applied.of(next, "r".repeat(1000));
    Batch large = batch(1, commands(20));
    tell(new Await(large.id(), CLIENT));
    tell(deliver(large));
    assertThat(heard(Replies.class)).extracting(Replies::first).endsWith(14, 16);
    fetch(new Fetch(large.id(), 17, 0, 0));
    assertThat(heard(Replies.class)).extracting(Replies::first).containsExactly(17, 19);
    fetch(Fetch.nothing(large.id()));
    submit(large).containsExactly(new Skipped(A, CALLER, 1));
  }

  @Test
  void aLargeReplyComesInPiecesAWindowAtATime() {
    behaviour = next -> Applied.of(next, "r".repeat(20_000));
    Batch batch = batch(1, command("a"));
    tell(new Await(batch.id(), CLIENT));
    tell(deliver(batch));
    List<Answer.Piece> pieces = heard(Answer.Piece.class);
    assertThat(pieces).hasSize(16);
    long edition = pieces.get(0).edition();
    fetch(new Fetch(batch.id(), 0, edition, 16_384));
    assertThat(heard(Answer.Piece.class))
        .extracting(Answer.Piece::offset)
        .containsExactly(16_384, 17_408, 18_432, 19_456);
    fetch(new Fetch(batch.id(), 0, edition + 1, 16_384));
    assertThat(heard(Answer.Piece.class)).isEqualTo(pieces);
  }

  @ParameterizedTest
  @ValueSource(strings = {CLIENT, Submit.LOCAL})
  void queriesBeyondTheWindowAreNotEvaluated(String replyTo) {
    var evaluations = new AtomicInteger();
    behaviour = next -> Applied.of(next, evaluations.incrementAndGet() + "r".repeat(6000));
    upon(new Evaluate(Batch.of(CALLER, -1, 1, 0, List.of(commands(100))), replyTo))
        .contains(new Answer.Postponed(A, CALLER, 1, 3));
    assertThat(evaluations).hasValue(3);
  }

  @Test
  void repliesThatNobodyWaitsForMakeRoomForThoseThatALiveCallerIsOwed() {
    behaviour = next -> Applied.of("", "r".repeat(100_000));
    submit(batch(1, command("a")));
    LongStream.rangeClosed(2, 20).forEach(sequence -> tell(deliver(batch(sequence, command("a")))));

    submit(batch(2, command("a"))).containsExactly(new Skipped(A, CALLER, 2));
    submit(batch(1, command("a"))).endsWith(new Answer.Paused(A, CALLER, 1));
    submit(batch(20, command("a"))).endsWith(new Answer.Paused(A, CALLER, 20));
  }

  @Test
  void queriesAreDeclinedWhileOwedRepliesFillTheMemoryAndNotForEver() {
    behaviour = next -> Applied.of("", "r".repeat(200_000));
    IntStream.range(0, 3).forEach(unused -> query().last().isInstanceOf(Answer.Paused.class));
    query().singleElement().asString().contains("Declined", "synod.call-memory");
    pass(SMALL.replyPatience());
    query().last().isInstanceOf(Answer.Paused.class);
  }

  @Test
  void commandsWhoseRepliesOverflowAreAllAppliedAndSayWhatHappened() {
    behaviour = next -> Applied.of(next, "r".repeat(100_000));
    Batch flood = batch(1, commands(30));
    submit(flood);
    fetch(new Fetch(flood.id(), 29, 0, 0));
    then().singleElement().asString().contains("UNKNOWN", "Applied, but", "synod.call-memory");
    pass(SMALL.replyPatience());
    behaviour = next -> Applied.of(next, next);
    assertState("a".repeat(30));
  }

  @Test
  void aRepeatedQueryIsAnsweredAgainButNotEvaluatedAgain() {
    var repeated = new Evaluate(Batch.of(CALLER, -1, 1, 0, List.of(command("q"))), CLIENT);
    upon(repeated).containsExactly(replies(1, returned("q")));
    behaviour = next -> raise(new AssertionError("evaluated again"));
    upon(repeated).containsExactly(replies(1, returned("q")));
  }

  @Test
  void aStateThatCannotBeSerializedIsReportedAndTriedAgain() {
    behaviour = next -> Applied.of(new Object(), next);
    submit(batch(1, command("a")));
    upon(new TakeSnapshot()).singleElement().isInstanceOf(ReplicaReport.CannotSnapshot.class);
    assertThat(problem.orElseThrow()).contains("Cannot serialize java.lang.Object");
    after(Duration.ofSeconds(10)).containsExactly(new ReplicaReport.SnapshotFailed());
  }

  @Test
  void theObserverSeesNoStateFromTheMiddleOfTheReplay() {
    upon(deliver(batch(1, command("a"))), new Replayed(), deliver(batch(2, command("b"))));
    assertThat(published).containsExactly("a", "ab");
  }

  @Test
  void aReceiptIsReturnedToTheLog() {
    upon(new AskConsumed(99)).containsExactly(new ReplicaReport.Consumed(99));
  }

  private void restart() {
    var machine =
        new StateMachine<Object, String, Object>() {
          @Override
          public Object emptyState() {
            return "";
          }

          @Override
          public Applied<Object, Object> apply(Object state, String command) {
            return behaviour.apply(state + command);
          }

          @Override
          public Object query(Object state, String query) {
            return apply(state, query).reply();
          }
        };
    var gauges =
        new ReplicaHost.Gauges() {
          @Override
          public void applied(long slot) {}

          @Override
          public void problem(Optional<String> latest) {
            problem = latest;
          }
        };
    var host =
        new ReplicaHost(
            "group",
            A,
            new CallContext(
                SMALL, CODEC, LayerTest::now, () -> 1, Runnable::run, () -> {}, "", this::spawn),
            (to, answer) -> neighbour().tell(answer),
            neighbour()::tell,
            gauges,
            new EventBuffer(new EventMemory(1 << 20), 1 << 20, () -> {}),
            new Alarm.Host(() -> 1, () -> true));
    start(
        Replica.create(
            new HostedMachine<>(machine, published::add),
            host,
            Optional.empty(),
            neighbour(),
            neighbour()));
  }

  private ListAssert<Object> open(long caller) {
    return submit(Batch.opening(caller, new Batch.Limits(2, 2)));
  }

  private ListAssert<Object> submit(Batch batch) {
    return upon(new Await(batch.id(), CLIENT), deliver(batch));
  }

  private ListAssert<Object> query() {
    return upon(new Evaluate(Batch.of(CALLER, -1, ++queries, 0, List.of(command(""))), CLIENT));
  }

  private void control(RequestControl record) {
    upon(deliver(Batch.control(CODEC.encode(record))));
  }

  private void fetch(Fetch fetch) {
    tell(new Evaluate(Batch.fetch(new Batch.Id(~CALLER, 1), CODEC.encode(fetch)), CLIENT));
  }

  private static Command[] commands(int count) {
    return Stream.generate(() -> command("a")).limit(count).toArray(Command[]::new);
  }

  private static <E extends Throwable> String raiseText(E failure) throws E {
    throw failure;
  }

  private static final class Unspeakable extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final transient Supplier<String> text;

    Unspeakable(Supplier<String> text) {
      this.text = text;
    }

    @Override
    public String getMessage() {
      return text.get();
    }

    @Override
    @SuppressWarnings("OverrideThrowableToString")
    public String toString() {
      return text.get();
    }
  }

  private void assertState(String state) {
    query().containsExactly(replies(queries, returned(state)));
  }

  private Snapshot takeSnapshot() {
    tell(new TakeSnapshot());
    List<Snapshot> taken = heard(Snapshot.class);
    assertThat(taken).as("%s", problem).hasSize(1);
    return taken.get(0);
  }

  private Deliver deliver(Batch batch) {
    return new Deliver(++slot, Value.of(batch.bytes()));
  }

  private static Batch batch(long sequence, Command... commands) {
    return Batch.of(CALLER, 1, sequence, 0, List.of(commands));
  }

  private static Command command(String letter) {
    return new Command(text(letter), null);
  }

  private static Command identified(String letter) {
    return new Command(text(letter), "id-" + letter);
  }

  private static Outcome returned(String reply) {
    return new Serialized(text(reply));
  }

  private static Replies replies(long sequence, Outcome... outcomes) {
    return new Replies(A, CALLER, sequence, 0, List.of(outcomes));
  }

  private static <E extends Throwable> Applied<Object, Object> raise(E failure) throws E {
    throw failure;
  }
}
