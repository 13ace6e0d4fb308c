package dev.synod.cluster;

import static dev.synod.cluster.Nodes.TIMEOUT;
import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.cluster.Counter.Add;
import dev.synod.cluster.Counter.Total;
import dev.synod.machine.MachineRef;
import dev.synod.machine.RequestId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.apache.pekko.ConfigurationException;
import org.apache.pekko.coordination.lease.javadsl.LeaseProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One cluster is backed up and goes on, loses its majority, and is backed up from its survivor. */
@Tag("long")
class BackupTest {
  private static final String SETTINGS =
      """
      synod.progress-interval = 200ms
      patient = ${synod.lease} { lease-operation-timeout = 30s }
      """;
  private static final DecisionKey<String> REGION = DecisionKey.create(String.class, "region");
  private static final RequestId ONCE = new RequestId("once");
  private static final String LARGE = "x".repeat(100_000);
  private static final int LARGE_KEYS = 50;

  private static Path file;
  private static Path survivorFile;
  private static Backup taken;
  private static long lastToken;
  private static long lastRevision;

  @TempDir Path home;

  @BeforeAll
  static void backUp(@TempDir Path root) throws IOException {
    file = root.resolve("whole backup");
    survivorFile = root.resolve("survivor");
    try (var old = new Nodes(root, SETTINGS, "a", "b", "c").startVoters().start("client")) {
      List.of("a", "b").forEach(id -> counter(old, id));
      result(old.synod("a").init("gone", new Counter()).ask(Add.of(1), TIMEOUT));
      result(old.synod("a").delete("gone", TIMEOUT));
      result(old.synod("a").decide(REGION, "north", TIMEOUT));
      for (int key = 0; key < LARGE_KEYS; key++) {
        result(flags(old, "a").put("large-" + key, LARGE, TIMEOUT));
      }
      result(counter(old, "a").ask(ONCE, Add.of(7), TIMEOUT));
      var progress = new ArrayList<Backup.Progress>();
      taken = result(old.synod("client").backup(file, TIMEOUT, progress::add));
      assertThat(progress).hasSizeGreaterThan(10).last().matches(p -> p.machinesDone() == 4);

      lastToken = token(old, "a");
      lastRevision = result(flags(old, "a").put("later", "lost", TIMEOUT));
      result(counter(old, "a").ask(Add.of(100), TIMEOUT));

      old.stop("a", "b", "c");
      counter(old.start("a"), "a");
      byte[] good = Files.readAllBytes(file);
      assertThatThrownBy(() -> result(old.synod("client").backup(file, Duration.ofSeconds(1))))
          .hasMessageContaining("no majority");
      assertThat(file).hasBinaryContent(good);
      result(old.synod("client").backupSurvivor("a", survivorFile, TIMEOUT, any -> {}));
    }
    assertThat(root).isDirectoryNotContaining("glob:**.tmp");
  }

  @Test
  void aNewClusterOfOtherVotersHoldsAllAndNoNumberGoesBack() throws IOException {
    assertThat(Backup.inspect(file)).isEqualTo(taken);
    long token;
    long revision;
    try (var nodes = restored(home.resolve("first"), file, "x", "y")) {
      List.of("x", "y").forEach(id -> counter(nodes, id));
      assertThat(result(nodes.synod("x").machines(TIMEOUT)))
          .containsExactly("counter", "synod.kv.flags");
      assertThat(nodes.synod("x").status().clusterId()).isNotEqualTo(Optional.of(taken.cluster()));
      assertThat(result(counter(nodes, "y").ask(ONCE, Add.of(7), TIMEOUT))).isEqualTo(new Total(7));
      assertThat(result(counter(nodes, "x").ask(Add.of(1), TIMEOUT))).isEqualTo(new Total(8));
      assertThat(result(nodes.synod("y").decide(REGION, "south", TIMEOUT))).isEqualTo("north");
      assertThat(result(flags(nodes, "x").size(TIMEOUT)).keys()).isEqualTo(LARGE_KEYS);
      assertThat(result(flags(nodes, "y").get("large-49", TIMEOUT)).orElseThrow().value())
          .isEqualTo(LARGE);
      assertThat(token(nodes, "x")).isGreaterThan(lastToken);
      assertThat(result(flags(nodes, "x").put("new", "1", TIMEOUT))).isGreaterThan(lastRevision);

      nodes.stop("x", "y");
      nodes.startVoters();
      List.of("x", "y").forEach(id -> counter(nodes, id));
      assertThat(result(counter(nodes, "y").ask(Add.of(1), TIMEOUT))).isEqualTo(new Total(9));
      token = token(nodes, "y");
      revision = result(flags(nodes, "x").put("new", "2", TIMEOUT));
      nodes.leader();
      assertThat(nodes.synod("x").status().groups()).allMatch(group -> group.problem().isEmpty());
    }
    try (var again = restored(home.resolve("second"), file, "z")) {
      assertThat(token(again, "z")).isGreaterThan(token);
      assertThat(result(flags(again, "z").put("new", "3", TIMEOUT))).isGreaterThan(revision);
    }
  }

  @Test
  void aSurvivorGivesWhatItHadStored() throws IOException {
    assertThat(Backup.inspect(survivorFile).survivor()).contains("a");
    try (var nodes = restored(home, survivorFile, "a")) {
      assertThat(result(counter(nodes, "a").query(Add.of(0), TIMEOUT)).value()).isIn(7L, 107L);
      assertThat(result(flags(nodes, "a").size(TIMEOUT)).keys()).isGreaterThanOrEqualTo(LARGE_KEYS);
      assertThat(token(nodes, "a")).isGreaterThan(lastToken);
    }
  }

  @Test
  void votersFromDifferentFilesOrFromNoneDoNotForm() throws IOException {
    try (var nodes = new Nodes(home, SETTINGS, "a", "b", "c")) {
      Backup.restore(file, nodes.config("a", ""));
      Backup.restore(survivorFile, nodes.config("b", ""));
      nodes.startVoters();
      for (String id : List.of("a", "b", "c")) {
        eventually()
            .until(() -> nodes.synod(id).status().problem().orElse("").contains("from backup"));
        assertThat(nodes.synod(id).status().clusterId()).isEmpty();
      }
    }
  }

  @Test
  void aBadFileOrADirectoryInUseIsRefusedBeforeAnythingIsWritten() throws IOException {
    var nodes = new Nodes(home, SETTINGS, "a");
    byte[] good = Files.readAllBytes(file);
    var random = new Random(1);
    Path bad = home.resolve("bad");
    for (int round = 0; round < 20; round++) {
      int at = round < 2 ? good.length - 1 : random.nextInt(round < 10 ? 100 : good.length);
      byte[] bytes = Arrays.copyOf(good, round % 2 == 0 ? at : good.length);
      if (round % 2 == 1) {
        bytes[at] ^= 1;
      }
      Files.write(bad, bytes);
      assertThatThrownBy(() -> Backup.restore(bad, nodes.config("a", "")))
          .isInstanceOf(IOException.class)
          .hasMessageContaining(bad.toString());
    }
    good[11]++;
    assertThatThrownBy(() -> Backup.inspect(Files.write(bad, good))).hasMessageContaining("newer");
    assertThat(nodes.directory("a")).doesNotExist();

    Files.createFile(Files.createDirectory(nodes.directory("a")).resolve("restoring"));
    assertThatThrownBy(() -> Backup.restore(file, nodes.config("a", "")))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining("not empty");
    assertThatThrownBy(() -> nodes.start("a")).hasStackTraceContaining("has not finished");
  }

  private static Nodes restored(Path root, Path from, String... voters) throws IOException {
    var nodes = new Nodes(root, SETTINGS, voters);
    for (String id : voters) {
      Backup.restore(from, nodes.config(id, ""));
    }
    return nodes.startVoters();
  }

  private static MachineRef<Add, Total> counter(Nodes nodes, String id) {
    return nodes.synod(id).init("counter", new Counter());
  }

  private static KeyValue<String> flags(Nodes nodes, String id) {
    return nodes.synod(id).keyValue("flags", String.class);
  }

  /** Takes a lease that nobody has had. */
  private static long token(Nodes nodes, String id) {
    String name = "lease-" + nodes.address(id);
    var lease = LeaseProvider.get(nodes.system(id)).getLease(name, "patient", id);
    assertThat(result(lease.acquire())).isTrue();
    return nodes.synod(id).fencingToken(name).orElseThrow();
  }
}
