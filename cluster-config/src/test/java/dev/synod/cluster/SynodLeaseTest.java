package dev.synod.cluster;

import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.Config;
import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.internal.builtin.lease.LeaseTiming;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.ConfigurationException;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.coordination.lease.LeaseException;
import org.apache.pekko.coordination.lease.LeaseTimeoutException;
import org.apache.pekko.coordination.lease.TimeoutSettings;
import org.apache.pekko.coordination.lease.javadsl.Lease;
import org.apache.pekko.coordination.lease.javadsl.LeaseProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.jdk.javaapi.FutureConverters;

/** The lease as Pekko sees it. Its timing is tested in virtual time, in the simulator. */
class SynodLeaseTest {
  private static final String LEASES =
      """
      patient = ${synod.lease} { heartbeat-timeout = 1h, lease-operation-timeout = 30s }
      other = ${patient}
      hasty = ${synod.lease} { lease-operation-timeout = 50ms }
      brief = ${patient} { heartbeat-timeout = 2s, heartbeat-interval = 100ms }
      timeout-alone = ${synod.lease} { heartbeat-timeout = 1s }
      too-brief = ${synod.lease} { heartbeat-timeout = 900ms, heartbeat-interval = 100ms }
      """;

  private static Nodes nodes;

  @BeforeAll
  static void start(@TempDir Path directory) {
    nodes = new Nodes(directory, LEASES, "a").start("a").start("client");
  }

  @AfterAll
  static void stop() {
    nodes.close();
  }

  @Test
  void theDefaultsAreThoseThatTheSimulatorTests() {
    TimeoutSettings defaults =
        lease(nodes, "a", "x", "synod.lease").getSettings().timeoutSettings();

    assertThat(
            new LeaseTiming(
                defaults.getHeartbeatTimeout(),
                defaults.getHeartbeatInterval(),
                defaults.getOperationTimeout()))
        .isEqualTo(
            new LeaseTiming(Duration.ofSeconds(9), Duration.ofSeconds(1), Duration.ofSeconds(5)));
  }

  @Test
  void aVoterInJavaAndAClientInScalaTakeTurns() {
    Lease voter = lease(nodes, "a", "turns", "patient");
    var client =
        org.apache.pekko.coordination.lease.scaladsl.LeaseProvider.get(nodes.system("client"))
            .getLease("turns", "patient", "owner");

    assertThat(result(voter.acquire())).isTrue();
    long first = nodes.synod("a").fencingToken("turns").orElseThrow();
    assertThat(result(voter.acquire())).isTrue();
    assertThat(nodes.synod("a").fencingToken("turns")).hasValue(first);
    assertThat(result(FutureConverters.asJava(client.acquire()))).isEqualTo(false);
    assertThat(nodes.synod("client").fencingToken("turns")).isEmpty();

    assertThat(result(voter.release())).isTrue();
    assertThat(voter.checkLease()).isFalse();
    assertThat(nodes.synod("a").fencingToken("turns")).isEmpty();
    assertThat(result(FutureConverters.asJava(client.acquire()))).isEqualTo(true);
    assertThat(client.checkLease()).isTrue();
    assertThat(nodes.synod("client").fencingToken("turns").orElseThrow()).isGreaterThan(first);
  }

  @Test
  void ownersAndConfigurationsInOneJvmExcludeEachOther() {
    LeaseProvider provider = LeaseProvider.get(nodes.system("a"));

    assertThat(result(provider.getLease("local", "patient", "ann").acquire())).isTrue();
    assertThat(result(provider.getLease("local", "patient", "bob").acquire())).isFalse();
    assertThat(result(provider.getLease("local", "other", "ann").acquire())).isFalse();
  }

  @Test
  void shutdownTellsTheHolderAndThenFreesItsLease() {
    nodes.start("leaver");
    Lease leaver = lease(nodes, "leaver", "left", "patient");
    Lease heir = lease(nodes, "a", "left", "patient");
    var takenDuringCallback = new CompletableFuture<Boolean>();
    assertThat(result(leaver.acquire(why -> takenDuringCallback.complete(result(heir.acquire())))))
        .isTrue();

    nodes.stop("leaver");

    assertThat(result(takenDuringCallback)).isFalse();
    eventually().until(() -> result(heir.acquire()));
    assertThat(leaver.checkLease()).isFalse();
    assertThatThrownBy(() -> result(leaver.acquire()))
        .hasCauseExactlyInstanceOf(LeaseException.class);
  }

  /** As Pekko's users do: the callback only sends a message, and a later call shows the stop. */
  @ParameterizedTest
  @ValueSource(strings = {"test-shard-account-7", "test-singleton-pekko://test/system/manager"})
  void shutdownWaitsUntilAShardOrASingletonHasStopped(String name) {
    ActorSystem<Void> system = nodes.start("leaver-" + name.length(), "");
    Lease leaver = LeaseProvider.get(system).getLease(name, "patient", "owner");
    Lease heir = lease(nodes, "a", name, "patient");
    boolean shard = name.contains("-shard-");
    var lost = new CompletableFuture<Optional<Throwable>>();
    assertThat(result(leaver.acquire(lost::complete))).isTrue();

    var released = Synod.get(system).leases().releaseAll(Nodes.TIMEOUT);
    result(lost);
    if (!shard) {
      result(leaver.release());
    }
    eventually().during(Duration.ofMillis(300)).until(() -> !result(heir.acquire()));
    assertThat(released).isNotDone();
    var unused = shard ? leaver.release() : leaver.acquire(why -> {});

    result(released);
    assertThat(result(heir.acquire())).isTrue();
  }

  @Test
  void aTimeoutNeedsNoIntervalToGoWithIt() {
    Lease lease = lease(nodes, "client", "alone", "timeout-alone");

    eventually().until(() -> result(lease.acquire()));

    assertThat(lease.getSettings().timeoutSettings().getHeartbeatInterval())
        .isLessThan(Duration.ofMillis(125));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "lease.heartbeat-timeout = 500ms",
        "lease.heartbeat-interval = 4500ms",
        "singleton.heartbeat-timeout = 500ms",
        "singleton.buffer = 1"
      })
  void aTimingThatCannotWorkIsRefusedAtTheStart(String setting) {
    Config config = nodes.config("a", "synod." + setting);

    assertThatThrownBy(() -> SynodSettings.from(config, Nodes.SYSTEM, getClass().getClassLoader()))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContainingAll(setting.split(" ", -1)[0].split("\\.", -1));
  }

  @Test
  void withoutVotersEachHolderIsToldAndAcquiringTimesOut(@TempDir Path directory) {
    var unblock = new CompletableFuture<Boolean>();
    try (var lonely = new Nodes(directory, LEASES, "a").start("a").start("client")) {
      var lost = new CompletableFuture<Optional<Throwable>>();
      Lease blocking = lease(lonely, "client", "blocking", "brief");
      Lease told = lease(lonely, "client", "told", "brief");
      assertThat(result(blocking.acquire(why -> result(unblock)))).isTrue();
      assertThat(result(told.acquire(lost::complete))).isTrue();

      lonely.stop("a");

      assertThat(result(lost)).containsInstanceOf(LeaseException.class);
      assertThat(told.checkLease()).isFalse();
      assertThatThrownBy(() -> result(lease(lonely, "client", "x", "hasty").acquire()))
          .hasCauseInstanceOf(LeaseTimeoutException.class)
          .hasMessageContaining("Cannot acquire the lease \"x\"");
      unblock.complete(true);
    }
  }

  @Test
  void badInputIsRefusedWithItsCause() {
    assertThatThrownBy(() -> lease(nodes, "a", "x", "too-brief"))
        .hasMessageContaining("heartbeat-timeout must be from 1000 ms");
    assertThatThrownBy(() -> result(lease(nodes, "a", "x".repeat(300_000), "patient").acquire()))
        .hasCauseExactlyInstanceOf(LeaseException.class)
        .hasMessageContaining("over the limit of 196608 (synod.max-command-size)")
        .satisfies(refusal -> assertThat(refusal.getMessage()).hasSizeLessThan(1000));
  }

  private static Lease lease(Nodes among, String node, String name, String configPath) {
    return LeaseProvider.get(among.system(node)).getLease(name, configPath, "owner");
  }
}
