package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.app.local.LocalCluster;
import dev.synod.cluster.Synod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.coordination.lease.javadsl.Lease;
import org.apache.pekko.coordination.lease.javadsl.LeaseProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeasesCommandTest {

  @Test
  void itListsEachLeaseWithItsNodeAndToken(@TempDir Path home) throws IOException {
    String address = new LocalCluster(home, "a").node("a").address();
    Path file =
        Files.writeString(
            home.resolve("a.conf"),
            "synod { node-id = a, voters.a = \"%s\", data-dir = \"%s\" }"
                .formatted(address, home.resolve("a")));
    Config listening =
        ConfigFactory.parseString("pekko.actor.provider = remote")
            .withFallback(
                ConfigFile.listenOn(
                    "127.0.0.1", Integer.parseInt(address.substring(address.indexOf(':') + 1))));
    ActorSystem<Void> voter =
        ActorSystem.create(
            Behaviors.empty(),
            "synod",
            ConfigFactory.load(listening.withFallback(ConfigFactory.parseFile(file.toFile()))));
    try {
      String name = "nightly \033[2J\nreport";
      Lease lease = LeaseProvider.get(voter).getLease(name, "synod.lease", "owner");
      LocalCluster.await(
          "the lease",
          () -> lease.acquire().exceptionally(notYet -> false).toCompletableFuture().join());

      Cli json = Cli.run("leases", "--json", "-c", file, "--timeout", 60);
      Cli table = Cli.run("leases", "-c", file, "--timeout", 60);

      assertThat(json.exit()).as("%s", json).isZero();
      assertThat(json.json().get("leases")).hasSize(1);
      JsonNode listed = json.json().at("/leases/0");
      assertThat(listed.get("name").asText()).isEqualTo(name);
      assertThat(listed.get("node").asText()).isEqualTo(address);
      assertThat(listed.get("token").asLong())
          .isEqualTo(Synod.get(voter).fencingToken(name).orElseThrow());
      assertThat(listed.get("timeoutMillis").asLong()).isEqualTo(9000);
      assertThat(table.out().lines())
          .hasSize(2)
          .last()
          .asString()
          .contains(address, "nightly ?[2J?report");
    } finally {
      voter.terminate();
      voter.getWhenTerminated().toCompletableFuture().join();
    }
  }
}
