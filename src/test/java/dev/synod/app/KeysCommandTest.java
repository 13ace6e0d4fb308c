package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.cluster.KeyValue;
import dev.synod.testkit.TestCluster;
import dev.synod.testkit.WithSynod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@WithSynod
class KeysCommandTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static Path config;

  @BeforeAll
  static void describe(TestCluster cluster, @TempDir Path directory) throws IOException {
    String voter = cluster.system("a").address().hostPort();
    config =
        Files.writeString(directory.resolve("synod.conf"), "synod.voters.a = \"" + voter + '"');
  }

  private static Cli keys(String command, String... arguments) {
    return Cli.run(
        Stream.concat(Stream.of("keys", command, "--config", config), Stream.of(arguments))
            .toArray());
  }

  @Test
  void textGoesInAndComesOut() throws IOException {
    assertThat(
            keys("put", "--json", "--ttl", "3600", "--", "flags", "ui/dark", "-é\u001B\ntwo").out())
        .isEqualToIgnoringNewLines("{\"key\":\"ui/dark\",\"revision\":1}");

    assertThat(keys("get", "flags", "ui/dark").out().lines()).containsExactly("-é?", "two");
    var entry = keys("get", "--json", "flags", "ui/dark").json();
    assertThat(entry.get("value").asText()).isEqualTo("-é\u001B\ntwo");
    assertThat(entry.get("expiresAt").asText()).endsWith("Z");

    Cli stale = keys("put", "--if-revision", "0", "flags", "ui/dark", "off");
    assertThat(stale.exit()).isEqualTo(1);
    assertThat(stale.err()).contains("is not at revision 0");

    assertThat(keys("delete", "flags", "ui/dark").exit()).isZero();
    assertThat(keys("get", "flags", "ui/dark").exit()).isEqualTo(1);
    assertThat(keys("watch", "--json", "--after", "1", "--count", "1", "flags").out())
        .isEqualToIgnoringNewLines(
            "{\"key\":\"ui/dark\",\"value\":null,\"revision\":2,\"consistent\":true}");
  }

  @Test
  void aListAndAWatchCoverAllPages(TestCluster cluster) {
    KeyValue<String> store = cluster.synod().keyValue("many", String.class);
    var all = store.transaction().put("other", "x");
    for (int key = 1000; key < 2500; key++) {
      all.put("k" + key, "v");
    }
    all.commit(TIMEOUT).toCompletableFuture().join();

    assertThat(keys("list", "many", "k").out().lines())
        .hasSize(1500)
        .startsWith("k1000 = v")
        .endsWith("k2499 = v");
    assertThat(keys("watch", "--count", "1500", "many", "k").out().lines())
        .hasSize(1500)
        .endsWith("1501 k2499 = v");
  }

  @Test
  void aSlipInTheNameCreatesNoStore(TestCluster cluster) throws IOException {
    Cli slip = keys("list", "--json", "flgs");

    assertThat(slip.exit()).isEqualTo(1);
    assertThat(slip.json().get("error").asText()).contains("There is no store \"flgs\"");
    assertThat(keys("put", "flgs", "k", "\uFFFD").exit()).isEqualTo(2);
    assertThat(cluster.synod().machines(TIMEOUT).toCompletableFuture().join())
        .doesNotContain("synod.kv.flgs");
  }
}
