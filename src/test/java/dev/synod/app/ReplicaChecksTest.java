package dev.synod.app;

import static dev.synod.app.local.LocalCluster.PATIENCE;
import static dev.synod.app.local.LocalCluster.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.Synod;
import dev.synod.machine.MachineException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The checks between replicas on three JVMs, and what an operator does when they fail. */
class ReplicaChecksTest {
  /** Kept after a failure, with the nodes' logs. */
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  private Path home;

  private LocalCluster cluster;
  private LocalNode a;
  private LocalNode b;
  private LocalNode c;
  private long words;

  @BeforeEach
  void startThreeVoters() {
    cluster = new LocalCluster(home, "a", "b", "c");
    a = cluster.node("a");
    b = cluster.node("b");
    c = cluster.node("c");
    cluster.configure("pekko.actor.provider = remote");
    cluster.configure("include required(classpath(\"seats.conf\"))");
    cluster.onStart(Unruly::on);
    cluster.start(cluster.nodes());
    cluster.awaitReady();
  }

  @AfterEach
  void killThem() {
    cluster.close();
  }

  @Test
  void aMachineOutlastsOtherOrdersOfIterationErrorsAndADispute() throws IOException {
    equalStatesRaiseNoAlarm();
    anErrorFailsOnlyItsOwnCall();
    anOperatorSettlesADispute();
    anOperatorSkipsWhatAMissingReplicaMayHaveApplied();
  }

  private void equalStatesRaiseNoAlarm() {
    var orders = new HashSet<Long>();
    growAndAwaitACheck();
    growAndAwaitACheck();
    cluster.nodes().forEach(node -> orders.add(query(node, new Unruly.ReadOrder())));
    c.kill();
    cluster.start(c);
    cluster.awaitReady();
    orders.add(query(c, new Unruly.ReadOrder()));
    growAndAwaitACheck();
    growAndAwaitACheck();

    assertThat(orders).hasSizeGreaterThan(1);
    for (LocalNode node : cluster.nodes()) {
      assertThat(node.logFile()).content().doesNotContain("The replica of", "Cannot digest");
    }
  }

  private void anErrorFailsOnlyItsOwnCall() {
    assertOverflowed(ask(a, new Unruly.Overflow()));
    growAndAwaitACheck();
  }

  private void anOperatorSettlesADispute() throws IOException {
    ask(a, new Unruly.Stamp()).join();
    String remedy = "synod machines repair --source ID -- '-odd name'";
    cluster.nodes().forEach(node -> await(remedy, () -> problem(node).endsWith(remedy)));
    cluster.awaitReady();

    Cli status = run(1, "status");
    assertThat(status.out()).contains(remedy).containsPattern("(?m)^b +-odd name +1 ");
    JsonNode listed = run(1, "machines", "--json").json().get("machines");
    assertThat(listed).hasSize(1);
    assertThat(listed.at("/0/version").asInt()).isEqualTo(1);
    assertThat(listed.at("/0/problems/c").asText()).endsWith(remedy);

    run(0, "machines", "repair", "--source", "b", "--", Unruly.NAME);

    for (LocalNode node : cluster.nodes()) {
      await(node + " to serve", () -> problem(node).isEmpty());
      assertThat(query(node, new Unruly.ReadStamp())).isEqualTo(b.pid());
    }
    growAndAwaitACheck();
    assertThat(run(0, "machines").out()).containsPattern("(?m)^-odd name +\\d+ +1 +a,b,c +-$");
  }

  private void anOperatorSkipsWhatAMissingReplicaMayHaveApplied() {
    c.kill();
    CompletableFuture<Long> call = ask(a, new Unruly.Overflow());
    await("a to be stuck", () -> problem(a).contains("synod machines skip"));
    String slot =
        problem(a)
            .replaceAll(".* synod machines skip --slot (\\d+) --command 0 -- '-odd name'", "$1");

    run(0, "machines", "skip", "--slot", slot, "--", Unruly.NAME);

    assertOverflowed(call);
    growAndAwaitACheck();
  }

  private void growAndAwaitACheck() {
    words += 20;
    assertThat(ask(a, new Unruly.Grow()).join()).isEqualTo(words);
    for (LocalNode node : cluster.running()) {
      await(node + " to digest", () -> node.get(system -> Unruly.DIGESTED.get()) == words);
    }
  }

  /** Runs the command line against the cluster, and expects this exit code. */
  private Cli run(int exit, String... arguments) {
    var all = new ArrayList<Object>(List.of(arguments));
    int end = all.contains("--") ? all.indexOf("--") : all.size();
    all.addAll(end, List.of("--config", a.configFile(), "--timeout", PATIENCE.toSeconds()));
    Cli run = Cli.run(all.toArray());
    assertThat(run.exit()).as("%s", run).isEqualTo(exit);
    return run;
  }

  private static void assertOverflowed(CompletableFuture<Long> call) {
    assertThatThrownBy(call::join)
        .cause()
        .isInstanceOf(MachineException.class)
        .hasMessageContaining("StackOverflowError");
  }

  private static CompletableFuture<Long> ask(LocalNode node, Unruly.Command command) {
    return node.call(system -> Unruly.on(system).ask(command, PATIENCE));
  }

  private static long query(LocalNode node, Unruly.Command query) {
    return node.call(system -> Unruly.on(system).query(query, PATIENCE)).join();
  }

  private static String problem(LocalNode node) {
    return node.get(
        system ->
            Synod.get(system).status().groups().stream()
                .flatMap(group -> group.problem().stream())
                .findFirst()
                .orElse(""));
  }
}
