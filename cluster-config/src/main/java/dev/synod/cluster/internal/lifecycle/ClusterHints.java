package dev.synod.cluster.internal.lifecycle;

import dev.synod.cluster.internal.config.Names;
import dev.synod.internal.node.Node;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.ClusterEvent.MemberDowned;
import org.apache.pekko.cluster.ClusterEvent.MemberEvent;
import org.apache.pekko.cluster.ClusterEvent.MemberExited;
import org.apache.pekko.cluster.ClusterEvent.MemberLeft;
import org.apache.pekko.cluster.ClusterEvent.MemberRemoved;

/** Passes Pekko Cluster's events to Ω. They may move the leader, and never change who votes. */
final class ClusterHints extends AbstractActor {
  private final Cluster cluster;
  private final Node node;

  private ClusterHints(Cluster cluster, Node node) {
    this.cluster = cluster;
    this.node = node;
  }

  static void subscribe(ExtendedActorSystem system, Cluster cluster, Node node) {
    ActorRef hints =
        system.systemActorOf(
            Props.create(ClusterHints.class, () -> new ClusterHints(cluster, node))
                .withDispatcher(Startup.CONTROL_DISPATCHER),
            "synod-cluster-hints");
    cluster.subscribe(hints, ClusterEvent.initialStateAsEvents(), MemberEvent.class);
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(MemberLeft.class, this::uponLeaving)
        .match(MemberExited.class, this::uponLeaving)
        .match(MemberDowned.class, this::uponGone)
        .match(MemberRemoved.class, this::uponGone)
        .matchAny(other -> {})
        .build();
  }

  private void uponLeaving(MemberEvent event) {
    if (event.member().uniqueAddress().equals(cluster.selfUniqueAddress())) {
      node.resign();
    }
  }

  private void uponGone(MemberEvent event) {
    uponLeaving(event);
    // As its own Cluster shuts down, a node is told that every member was removed.
    if (!cluster.isTerminated() && !event.member().address().equals(cluster.selfAddress())) {
      node.suspect(Names.address(event.member().address()));
    }
  }
}
