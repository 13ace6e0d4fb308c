package dev.synod.cluster;

import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.singleton.ClusterSingletonManager;
import org.apache.pekko.cluster.singleton.ClusterSingletonManagerSettings;
import org.apache.pekko.coordination.lease.javadsl.Lease;
import org.apache.pekko.coordination.lease.javadsl.LeaseProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pekko's own manager with synod-failover.conf, and a singleton that ignores its stop message. */
class PekkoSingletonTest {
  private static final String MEMBER =
      """
      include required(classpath("synod-failover.conf"))
      pekko.actor.provider = cluster
      pekko.coordinated-shutdown.phases.cluster-exiting.timeout = 100ms
      """;

  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

  @Test
  void theIncludeNamesTheLeaseWhereverPekkoWouldInheritIt() {
    Config alone = ConfigFactory.parseResources("synod-failover.conf");

    assertThat(SynodDowningProvider.LEASE_KEYS)
        .allSatisfy(key -> assertThat(alone.getString(key)).isEqualTo("synod.lease"));
  }

  @Test
  void aLeaseThatIsReleasedForAHandOverIsKeptUntilTheSingletonHasEnded(@TempDir Path root)
      throws InterruptedException {
    try (var nodes = new Nodes(root, "", "a")) {
      ActorSystem member =
          nodes.start("a", MEMBER + "synod.lease.heartbeat-timeout = 1m").classicSystem();
      ActorRef manager = runOn(member);
      Lease lease = leaseOf(member, manager);

      var released = lease.release().toCompletableFuture();

      eventually().during(Duration.ofMillis(300)).until(lease::checkLease);
      member.actorSelection(manager.path().child("singleton")).tell("quit", null);
      assertThat(result(released)).isTrue();
      assertThat(lease.checkLease()).isFalse();
      assertThat(events).containsExactly("stopped");
    }
  }

  @Test
  @Tag("long")
  void itDoesNotOutliveALostLeaseEvenInAHandOverAndReturnsWithTheMajority(@TempDir Path root)
      throws InterruptedException {
    try (var nodes = new Nodes(root, "", "a").start("a")) {
      ActorSystem member = nodes.start("member", MEMBER).classicSystem();
      var unused = leaseOf(member, runOn(member)).release();

      nodes.stop("a");

      assertThat(next()).isEqualTo("stopped");
      nodes.start("a");
      assertThat(next()).isEqualTo("started");
      nodes.stop("member");
    }
  }

  private ActorRef runOn(ActorSystem member) throws InterruptedException {
    Cluster.get(member).join(Cluster.get(member).selfAddress());
    ActorRef manager =
        ((ExtendedActorSystem) member)
            .systemActorOf(
                ClusterSingletonManager.props(
                    Adapter.props(this::stubborn),
                    "stop",
                    ClusterSingletonManagerSettings.create(member)),
                "manager");
    assertThat(next()).isEqualTo("started");
    return manager;
  }

  private Behavior<String> stubborn() {
    events.add("started");
    return Behaviors.receive(String.class)
        .onMessageEquals("quit", Behaviors::stopped)
        .onSignal(
            PostStop.class,
            stop -> {
              events.add("stopped");
              return Behaviors.same();
            })
        .build();
  }

  /** The very instance that the manager has. */
  private static Lease leaseOf(ActorSystem member, ActorRef manager) {
    return LeaseProvider.get(member)
        .getLease(
            member.name() + "-singleton-" + manager.path(),
            "synod.lease",
            Cluster.get(member).selfAddress().hostPort());
  }

  private String next() throws InterruptedException {
    return String.valueOf(events.poll(Nodes.TIMEOUT.toSeconds(), TimeUnit.SECONDS));
  }
}
