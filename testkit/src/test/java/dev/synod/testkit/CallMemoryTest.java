package dev.synod.testkit;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigFactory;
import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Answer;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.RequestId;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Verdict;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Large replies and many request ids, with a megabyte for each node's calls. */
class CallMemoryTest {
  private static final SimulatedRuntime RUNTIME = new SimulatedRuntime(ConfigFactory.empty());
  private static final Duration TIMEOUT = ofSeconds(60);
  private static final List<String> VOTERS = List.of("a", "b", "c");
  private static final Tuning TUNING =
      Tuning.from(
          ConfigFactory.parseString(
                  "synod { call-memory = 1MiB, max-command-size = 4000, max-batch-size = 8000 }")
              .withFallback(ConfigFactory.defaultReference()));

  /** Counts its commands. A call names the length of its reply, which begins with the count. */
  private static final class Counter implements StateMachine<Integer, Integer, String> {
    @Override
    public Integer emptyState() {
      return 0;
    }

    @Override
    public Applied<Integer, String> apply(Integer count, Integer length) {
      return Applied.of(count + 1, reply(count + 1, length));
    }

    @Override
    public String query(Integer count, Integer length) {
      return reply(count, length);
    }

    static String reply(int count, int length) {
      var text = new StringBuilder().append(count);
      while (text.length() < length) {
        text.append(' ').append(text.length());
      }
      return text.toString();
    }
  }

  private final Simulation simulation = RUNTIME.begin(1, false);
  private final SimulatedCluster cluster = new SimulatedCluster(simulation, TUNING, 3);

  @BeforeEach
  void start() {
    cluster.encodeMessages();
    cluster.addClient("client");
    cluster.onStart(at -> at.run(() -> at.node.init("counter", new Counter())));
    cluster.startAll();
    simulation.runFor(ofSeconds(3));
  }

  @Test
  void largeRepliesReachAClientWholeOverALossyLink() {
    var random = new Random(1);
    cluster.network.intercept(
        packet ->
            (packet.message().message() instanceof Answer && random.nextInt(10) == 0)
                ? Verdict.DROP
                : Verdict.PASS);
    assertThat(await(call("client", ref -> ref.ask(200_000, TIMEOUT))))
        .isEqualTo(Counter.reply(1, 200_000));
    assertThat(await(call("client", ref -> ref.query(200_000, TIMEOUT))))
        .isEqualTo(Counter.reply(1, 200_000));
  }

  @Test
  void anotherReplicaFinishesAReplyWhoseSenderDies() {
    String[] sender = {""};
    cluster.onSend(
        (from, envelope) -> {
          if (envelope.message() instanceof Answer.Piece piece && piece.offset() > 100_000) {
            sender[0] = from.process().name();
          }
        });
    var call = call("client", ref -> ref.ask(200_000, TIMEOUT));
    assertThat(simulation.runUntil(() -> !sender[0].isEmpty(), TIMEOUT)).isTrue();
    cluster.node(sender[0]).process.crash(Crash.POWER_CUT);

    assertThat(await(call)).isEqualTo(Counter.reply(1, 200_000));
  }

  @Test
  void aReplyPastTheLimitFailsItsCallAloneAndNamesTheLimit() {
    var query = call("client", ref -> ref.query(300_000, TIMEOUT));
    var other = call("client", ref -> ref.query(0, TIMEOUT));

    assertThatThrownBy(() -> await(query))
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContainingAll("262144", "synod.call-memory");
    assertThat(await(other)).isEqualTo("0");
    assertThat(await(call("a", ref -> ref.query(300_000, TIMEOUT))))
        .isEqualTo(Counter.reply(0, 300_000));
  }

  @Test
  void callsWhoseRepliesFarExceedTheMemoryWaitAndAllGetThem() {
    var calls =
        IntStream.range(0, 400)
            .mapToObj(
                n ->
                    call(
                        n % 4 < 3 ? "client" : "b",
                        ref -> n % 8 < 4 ? ref.ask(10_000, TIMEOUT) : ref.query(10_000, TIMEOUT)))
            .toList();

    assertThat(calls).allSatisfy(call -> assertThat(await(call)).hasSizeGreaterThan(9999));
    assertThat(count("a")).isEqualTo(200);
  }

  @Test
  void machinesWhoseRepliesTogetherExceedTheMemoryTakeTurns() {
    List<String> machines = IntStream.range(0, 40).mapToObj(n -> "m" + n).toList();
    for (SimulatedNode.Running at : cluster.running()) {
      at.run(() -> machines.forEach(name -> at.node.init(name, new Counter())));
    }
    // Callers judge by the replies so far.
    machines.forEach(name -> await(call("client", name, ref -> ref.ask(60_000, TIMEOUT))));
    var calls =
        machines.stream()
            .map(name -> call("client", name, ref -> ref.ask(60_000, TIMEOUT)))
            .toList();

    String expected = Counter.reply(2, 60_000);
    assertThat(calls).allSatisfy(call -> assertThat(await(call)).isEqualTo(expected));
  }

  @Test
  void idsThatDoNotFitAreRefusedAlikeEverywhereAndNoneIsForgotten() {
    var calls = IntStream.range(0, 16).mapToObj(round -> askWithIds(1000 * round, 1000)).toList();
    long applied =
        calls.stream()
            .flatMap(List::stream)
            .filter(call -> !call.isCompletedExceptionally())
            .count();

    assertThat(applied).isBetween(11_000L, 14_000L);
    assertThatThrownBy(calls.get(15).get(999)::join)
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContainingAll("request ids", "synod.call-memory");
    cluster.node("c").process.crash(Crash.POWER_CUT);
    cluster.node("c").start();
    askWithIds(0, 1000);
    assertThat(VOTERS).allSatisfy(voter -> assertThat(count(voter)).isEqualTo(applied));
  }

  private List<CompletableFuture<String>> askWithIds(int first, int count) {
    SimulatedNode.Running at = cluster.node("a").running().orElseThrow();
    var calls = new CompletableFuture<List<CompletableFuture<String>>>();
    at.run(
        () -> {
          MachineRef<Integer, String> ref = at.node.init("counter", new Counter());
          calls.complete(
              IntStream.range(first, first + count)
                  .mapToObj(n -> ref.ask(RequestId.of("id" + n), 0, TIMEOUT).toCompletableFuture())
                  .toList());
        });
    await(
        calls.thenCompose(
            all ->
                CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
                    .handle((done, failure) -> all)));
    return calls.join();
  }

  private long count(String at) {
    return Long.parseLong(await(call(at, ref -> ref.query(0, TIMEOUT))));
  }

  private CompletableFuture<String> call(
      String name, Function<MachineRef<Integer, String>, CompletionStage<String>> call) {
    return call(name, "counter", call);
  }

  private CompletableFuture<String> call(
      String name,
      String machine,
      Function<MachineRef<Integer, String>, CompletionStage<String>> call) {
    SimulatedNode.Running at = cluster.node(name).running().orElseThrow();
    return CompletableFuture.supplyAsync(
            () -> call.apply(at.node.init(machine, new Counter())), at::run)
        .thenCompose(result -> result);
  }

  private <T> T await(CompletableFuture<T> call) {
    assertThat(simulation.runUntil(call::isDone, TIMEOUT.multipliedBy(2))).isTrue();
    return call.join();
  }
}
