package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.example.Seats;
import dev.synod.cluster.Synod;
import dev.synod.testkit.TestCluster;
import dev.synod.testkit.WithSynod;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MachinesCommandTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  @Test
  @WithSynod(config = "include required(classpath(\"seats.conf\"))")
  void aMachineIsListedWithItsSizeBackedUpAndDeleted(TestCluster cluster, @TempDir Path home)
      throws Exception {
    Synod synod = cluster.synod();
    var reserve = new Seats.Reserve("x".repeat(5000));
    synod.init("old hall", new Seats()).ask(reserve, TIMEOUT).toCompletableFuture().join();
    Path file =
        Files.writeString(
            home.resolve("synod.conf"),
            "synod.voters.a = \"%s\"".formatted(cluster.system("a").address().hostPort()));

    Cli listed = Cli.run("machines", "--json", "-c", file, "--timeout", 60);
    assertThat(listed.json().at("/machines/0/name").asText()).isEqualTo("old hall");
    assertThat(listed.json().at("/machines/0/bytes").asLong()).isBetween(5000L, 10_000L);

    Path backup = home.resolve("my backup");
    Cli taken = Cli.run("backup", "--json", "-c", file, backup);
    assertThat(taken.json().at("/machines/0/name").asText()).isEqualTo("old hall");
    assertThat(taken.err()).contains("3 of 3 machines");
    assertThat(Cli.run("inspect", "--json", backup).json()).isEqualTo(taken.json());
    Path voter =
        Files.writeString(
            home.resolve("voter.conf"),
            "synod { node-id = z, voters.z = \"127.0.0.1:17355\", data-dir = \"%s\" }"
                .formatted(home.resolve("data")));
    assertThat(Cli.run("restore", "-c", voter, backup).out()).contains("Done.");
    assertThat(Cli.run("restore", "-c", voter, backup).exit()).isEqualTo(2);

    Cli mistyped = Cli.run("machines", "delete", "-c", file, "old-hall");
    assertThat(mistyped.exit()).isEqualTo(1);
    assertThat(mistyped.err()).contains("no machine \"old-hall\"");

    Cli deleted = Cli.run("machines", "delete", "--json", "-c", file, "old hall");
    assertThat(deleted.json().get("deleted").asText()).isEqualTo("old hall");
    assertThat(synod.machines(TIMEOUT).toCompletableFuture().join()).isEmpty();
  }
}
