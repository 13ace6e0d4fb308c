package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import com.typesafe.config.ConfigFactory;
import dev.synod.app.example.Seats;
import dev.synod.app.local.LocalCluster;
import dev.synod.testkit.Simulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class CommandLineTest {
  @TempDir private Path home;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "demo",
        "simulate",
        "node",
        "status",
        "voters add",
        "leases",
        "machines",
        "machines skip",
        "machines repair",
        "machines delete",
        "backup",
        "restore",
        "inspect"
      })
  void everyCommandHasHelpAndJson(String command) {
    Cli help = Cli.run((Object[]) (command + " --help").split(" "));

    assertThat(help.exit()).isZero();
    assertThat(help.out()).contains("Usage: synod " + command, "--json");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "voters | Missing required subcommand",
        "voters add d | ADDRESS",
        "machines skip seats | --slot=N",
        "machines skip --slot x seats | is not a long",
        "machines repair --source a | NAME",
        "machines repair seats | --source=ID",
        "machines -c other.conf repair --source a seats | Put the options after",
        "status --timeout 0 | not a positive number of seconds",
        "status -c absent.conf | There is no file absent.conf",
        "inspect absent | absent is not a directory",
        "inspect test | not a Synod data directory",
        "simulate --runs 0 | at least 1",
        "simulate --html absent/run.html | its directory does not exist"
      })
  void badArgumentsAreNamed(String arguments, String complaint) {
    assertRefused(Cli.run((Object[]) arguments.split(" ")), complaint);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "synod { voters { | file.conf: 1",
        "node-id = a | does not set synod.voters",
        "synod.voters.a = ${ABSENT} | ABSENT",
        "synod.voters.a = \"127.0.0.1:1\" | synod.node-id is not set",
        "synod { node-id = a, voters.a = \"127.0.0.1\" } | synod.voters.a",
        "synod { node-id = b, voters.a = \"127.0.0.1:1\" } | is not among synod.voters"
      })
  void badFilesAreNamed(String hocon, String complaint) throws IOException {
    assertRefused(
        Cli.run("node", "-c", Files.writeString(home.resolve("file.conf"), hocon)), complaint);
  }

  @Test
  void aStandAloneVoterServesStatusUntilItIsStopped() throws IOException {
    String address = new LocalCluster(home, "a").node("a").address();
    Path data = home.resolve("my data");
    Path file =
        Files.writeString(
            home.resolve("tie breaker.conf"),
            "synod { node-id = a, voters.a = \"orders@%s\", data-dir = \"%s\" }"
                .formatted(address, data));
    Path printed = home.resolve("printed");
    Process node =
        Cli.process(home, "node", "--config", file.toString())
            .redirectOutput(printed.toFile())
            .redirectError(home.resolve("log").toFile())
            .start();
    try {
      LocalCluster.await("the voter", () -> contentOf(printed.toFile()).contains("voter, ready"));

      Cli status = Cli.run("status", "--json", "-c", file, "--timeout", 60);
      assertThat(status.exit()).as("%s", status).isZero();
      assertThat(status.json().at("/nodes/a/leader").asText()).isEqualTo("a");

      Cli stranger = Cli.run("voters", "remove", "z", "--json", "-c", file);
      assertThat(stranger.exit()).isEqualTo(1);
      assertThat(stranger.json().get("error").asText()).contains("not one of the voters");

      Cli odd =
          Cli.run("machines", "skip", "-c", file, "--slot", 1, "--", "-\033[2J\b" + (char) 0x202E);
      assertThat(odd.exit()).isEqualTo(1);
      assertThat(odd.err()).contains("\"-?[2J??\": there is no machine of that name");

      assertThat(Cli.run("inspect", data).err()).contains("is in use by a running process");
    } finally {
      node.destroy();
      node.onExit().join();
    }
    assertThat(Cli.run("inspect", data).exit()).isZero();
    Cli silence = Cli.run("status", "-c", file, "--timeout", 1);
    assertThat(silence.exit()).isEqualTo(3);
    assertThat(silence.err()).contains("None of the voters [a] answered", "before format 2");
  }

  @Test
  void simulateEndsWithTheSameDigestForTheSameSeed() {
    Path page = home.resolve("run.html");
    Cli first = Cli.run("simulate", "--seed", 1);
    Cli again = Cli.run("simulate", "--seed", 1, "--html", page);

    assertThat(first.exit()).as("%s", first).isZero();
    assertThat(lastLine(first)).matches("Every property held: .* digest \\p{XDigit}{16}");
    assertThat(again.out()).isEqualTo(first.out());
    assertThat(page).content().contains("<svg");
  }

  @Test
  void simulateShowsHowToReplayAFailure() {
    var broken =
        Simulator.of(
                Seats::new,
                random -> {
                  throw new IllegalStateException("on purpose");
                })
            .withConfig(ConfigFactory.parseResources("seats.conf"));

    Cli run = Cli.runOn(new CommandLine(new SimulateCommand(broken)), "--seed", 1);

    assertThat(run.exit()).isEqualTo(1);
    assertThat(run.out()).contains("Seed 1 failed", "on purpose", "./synod simulate --seed 1");
    assertThat(lastLine(run)).startsWith("FAILED");
  }

  private static String lastLine(Cli run) {
    List<String> lines = run.out().lines().toList();
    return lines.get(lines.size() - 1);
  }

  private static void assertRefused(Cli run, String complaint) {
    assertThat(run.err()).contains(complaint).doesNotContain("\tat ");
    assertThat(run.exit()).isEqualTo(2);
  }
}
