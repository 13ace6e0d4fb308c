package dev.synod.cluster.internal.failover;

import dev.synod.cluster.internal.config.Names;
import dev.synod.internal.builtin.eviction.HostCluster;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.StreamSupport;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.ClusterEvent.CurrentClusterState;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.UniqueAddress;

/** The members of this node's own data centre. */
public final class PekkoCluster implements HostCluster {
  private final Cluster cluster;
  private final Supplier<Collection<String>> voterAddresses;

  public PekkoCluster(Cluster cluster, Supplier<Collection<String>> voterAddresses) {
    this.cluster = cluster;
    this.voterAddresses = voterAddresses;
  }

  /** With the uid, since a process that restarts on the same address is another member. */
  public static String idOf(UniqueAddress member) {
    return Names.address(member.address()) + "#" + member.longUid();
  }

  @Override
  public String self() {
    return idOf(cluster.selfUniqueAddress());
  }

  @Override
  public List<Member> members() {
    CurrentClusterState state = cluster.state();
    Collection<String> voters = voterAddresses.get();
    var unreachable = state.getUnreachable();
    return StreamSupport.stream(state.getMembers().spliterator(), false)
        .filter(member -> member.dataCenter().equals(cluster.selfDataCenter()))
        .filter(
            member ->
                !List.of(MemberStatus.down(), MemberStatus.exiting()).contains(member.status()))
        .sorted(org.apache.pekko.cluster.Member.ageOrdering())
        .map(
            member ->
                new Member(
                    idOf(member.uniqueAddress()),
                    voters.contains(Names.address(member.address())),
                    !List.of(MemberStatus.joining(), MemberStatus.weaklyUp())
                        .contains(member.status()),
                    !unreachable.contains(member),
                    !unreachable.contains(member)
                        || cluster.failureDetector().isAvailable(member.address())))
        .toList();
  }

  @Override
  public int voters() {
    return voterAddresses.get().size();
  }

  /** Pekko downs by address, which a restarted process may have taken over. */
  @Override
  public void down(String id) {
    for (var member : cluster.state().getMembers()) {
      if (idOf(member.uniqueAddress()).equals(id)) {
        cluster.down(member.address());
      }
    }
  }
}
