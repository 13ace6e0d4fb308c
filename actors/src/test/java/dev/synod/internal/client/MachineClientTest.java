package dev.synod.internal.client;

import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.TUNING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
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
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // Many calls only fill a batch.
class MachineClientTest extends LayerTest<Object> implements Replicas {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final long CALLER = 7;

  private record Sent(String to, long sequence, int commands) {}

  private final Queue<Runnable> callbackThreads = new ArrayDeque<>();
  private final Queue<Runnable> duringPauses = new ArrayDeque<>();
  private final MachineClient<String, String> client =
      new MachineClient<>(
          "seats",
          new CallContext(
              TUNING,
              new Codec(KIT.system()),
              LayerTest::now,
              () -> CALLER,
              callbackThreads::add,
              () -> Optional.ofNullable(duringPauses.poll()).ifPresent(Runnable::run),
              "pekko.actor.default-dispatcher",
              this::spawn),
          this,
          Optional::empty);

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
    int commands = batch.opensSession() ? 0 : batch.commands().size();
    neighbour().tell(new Sent(address, batch.sequence(), commands));
  }

  @Override
  public Optional<String> refusal() {
    return Optional.empty();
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
