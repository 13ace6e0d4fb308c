package dev.synod.cluster;

import static dev.synod.cluster.Nodes.TIMEOUT;
import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.cluster.Counter.Add;
import dev.synod.cluster.Counter.Total;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.RequestId;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three healthy voters and a client, shared by all tests. */
class ThreeVotersTest {
  private static final List<String> VOTERS = List.of("a", "b", "c");
  private static final List<String> ALL = List.of("a", "b", "c", "client");

  private static Nodes nodes;

  @BeforeAll
  static void start(@TempDir Path root) {
    // A busy build machine must not cause the elections that these tests rule out.
    nodes =
        new Nodes(root, "synod.suspect-after = 20s, synod.storage-timeout = 20s", "a", "b", "c");
    nodes.startVoters().start("client").leader();
  }

  @AfterAll
  static void stop() {
    nodes.close();
  }

  private static Map<String, MachineRef<Add, Total>> init(String name, Supplier<Counter> machine) {
    return ALL.stream()
        .collect(Collectors.toMap(id -> id, id -> nodes.synod(id).init(name, machine.get())));
  }

  @Test
  void rivalProposersAllGetOneOfTheirValues() {
    var key = DecisionKey.create(String.class, "rivals");
    List<CompletionStage<String>> calls =
        ALL.stream().map(id -> nodes.synod(id).decide(key, id, TIMEOUT)).toList();

    String winner = result(calls.get(0));
    assertThat(winner).isIn(ALL);
    assertThat(calls).map(Nodes::result).containsOnly(winner);
  }

  @Test
  void aLoneFollowerDecidesAndEveryVoterRecordsIt() {
    var key = DecisionKey.create(Total.class, "lone");
    Synod follower = nodes.synod(nodes.followers().get(0));
    assertThat(result(follower.decision(key))).isEmpty();

    assertThat(result(follower.decide(key, new Total(7), TIMEOUT))).isEqualTo(new Total(7));
    for (String id : VOTERS) {
      eventually()
          .until(() -> result(nodes.synod(id).decision(key)), Optional.of(new Total(7))::equals);
    }
  }

  @Test
  void aClientDecidesButKeepsNoRecordAndTouchesNoDisk() {
    var key = DecisionKey.create(String.class, "from-client");

    assertThat(result(nodes.synod("client").decide(key, "x", TIMEOUT))).isEqualTo("x");
    assertThatThrownBy(() -> result(nodes.synod("client").decision(key)))
        .hasMessageContaining("A client keeps no record");
    assertThat(nodes.directory("client")).doesNotExist();
  }

  @Test
  void everyNodeSeesWhatAnyNodeWrote() {
    var counter = init("counter", Counter::new);
    long total = 0;
    for (String writer : ALL) {
      total++;
      assertThat(result(counter.get(writer).ask(Add.of(1), TIMEOUT)).value()).isEqualTo(total);
      for (String reader : ALL) {
        assertThat(result(counter.get(reader).query(Add.of(0), TIMEOUT)).value()).isEqualTo(total);
      }
    }
  }

  @Test
  void aRequestRepeatedFromAnotherNodeGetsTheFirstReply() {
    var counter = init("once", Counter::new);

    assertThat(ALL)
        .map(id -> result(counter.get(id).ask(RequestId.of("order-17"), Add.of(5), TIMEOUT)))
        .containsOnly(new Total(5));
  }

  @Test
  void fullBatchesFitArterysFrameAndWhatIsLargerIsRefused() {
    MachineRef<Add, Total> counter = init("large", Counter::new).get("client");
    // Pekko compresses large JSON, so the text must not repeat.
    var noise = new Random(1);
    Supplier<String> kibibyte =
        () -> {
          byte[] bytes = new byte[1024];
          noise.nextBytes(bytes);
          return Base64.getEncoder().encodeToString(bytes);
        };
    IntFunction<Add> weighing =
        kib -> new Add(1, Stream.generate(kibibyte).limit(kib).collect(Collectors.joining()));

    assertThatThrownBy(() -> result(counter.ask(weighing.apply(200), TIMEOUT)))
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContaining("synod.max-command-size");
    List<CompletionStage<Total>> calls =
        List.of(130, 130, 130, 100, 30, 130).stream().map(weighing::apply).toList().stream()
            .map(add -> counter.ask(add, TIMEOUT))
            .toList();
    assertThat(calls).map(call -> result(call).value()).containsExactly(1L, 2L, 3L, 4L, 5L, 6L);
  }

  @Test
  void aValueWithoutASerializerIsRefusedByName() {
    record Unbound(int value) {}
    var key = DecisionKey.create(Unbound.class, "unbound");

    assertThatThrownBy(() -> result(nodes.synod("a").decide(key, new Unbound(1), TIMEOUT)))
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContaining(Unbound.class.getName());
  }

  @Test
  void aBlockedApplyOrCallbackHoldsUpNothingElse() {
    String leader = nodes.leader();
    var release = new CompletableFuture<Void>();
    var applying = new AtomicInteger();
    var slow =
        init(
            "slow",
            () ->
                new Counter() {
                  @Override
                  public Applied<Total, Total> apply(Total state, Add add) {
                    applying.incrementAndGet();
                    release.join();
                    return super.apply(state, add);
                  }
                });
    CompletionStage<Total> stuck = slow.get(leader).ask(Add.of(1), TIMEOUT);
    try {
      eventually().until(() -> applying.get() == VOTERS.size());
      MachineRef<Add, Total> quick = init("quick", Counter::new).get(leader);
      var inCallback = new CompletableFuture<Void>();
      Thread test = Thread.currentThread();
      eventually()
          .pollInSameThread()
          .until(
              () -> {
                var unused =
                    quick
                        .ask(Add.of(0), TIMEOUT)
                        .thenRun(
                            () -> {
                              // A call that had already completed runs its callback here.
                              if (!Thread.currentThread().equals(test)
                                  && inCallback.complete(null)) {
                                release.join();
                              }
                            });
                return inCallback.isDone();
              });

      assertThat(result(quick.ask(Add.of(2), TIMEOUT))).isEqualTo(new Total(2));
      assertThat(stuck).isNotDone();
      assertThat(nodes.leader()).isEqualTo(leader);
    } finally {
      release.complete(null);
    }
    assertThat(result(stuck)).isEqualTo(new Total(1));
  }

  @Test
  void aClientFetchesAVotersStatus() {
    NodeStatus status = result(nodes.synod("client").statusOf("b", TIMEOUT));

    assertThat(status.nodeId()).contains("b");
    assertThat(status.role()).isEqualTo(NodeStatus.Role.VOTER);
    assertThat(status.voters()).containsExactlyInAnyOrderElementsOf(VOTERS);
    assertThat(status.groups())
        .map(GroupStatus::name)
        .isNotEmpty()
        .isSubsetOf(nodes.synod("b").status().groups().stream().map(GroupStatus::name).toList());
    assertThatThrownBy(() -> result(nodes.synod("client").statusOf("z", TIMEOUT)))
        .hasMessageContaining("no voter \"z\"");
  }

  @Test
  void aStatusLargerThanAFrameArrivesWhole() {
    Synod large = nodes.start("large").synod("large");
    nodes.start("asker", "synod.voters.large = \"%s\"".formatted(nodes.address("large")));
    int nameBytes = 128;
    long frame =
        nodes
            .system("large")
            .settings()
            .config()
            .getBytes("pekko.remote.artery.advanced.maximum-frame-size");
    for (int n = 0; n <= frame / nameBytes; n++) {
      large.init("%0128d".formatted(n), new Counter());
    }

    assertThat(result(nodes.synod("asker").statusOf("large", TIMEOUT)).groups())
        .hasSizeGreaterThan((int) frame / nameBytes)
        .isEqualTo(large.status().groups());
    nodes.stop("large", "asker");
  }

  @Test
  void aNewVotersIdAndAddressAreChecked() {
    Synod synod = nodes.synod("a");

    assertThatThrownBy(() -> result(synod.addVoter("d", "127.0.0.1", Duration.ofSeconds(1))))
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContaining("is not a host and a port");
    assertThatThrownBy(() -> result(synod.addVoter("d/e", nodes.address("d"), TIMEOUT)))
        .hasCauseInstanceOf(NotAppliedException.class)
        .hasMessageContaining("is not a node id");
  }
}
