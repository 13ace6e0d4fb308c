package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.paxos.ProcessId;
import java.util.List;

/** Finds, in what others say, that a voter's own word is not to be trusted. */
final class Disputes {
  private final Peers peers;
  private final long incarnation;
  private final long recoveredGeneration;
  private long displacedAt;

  Disputes(Peers peers, long incarnation, long recoveredGeneration) {
    this.peers = peers;
    this.incarnation = incarnation;
    this.recoveredGeneration = recoveredGeneration;
    displacedAt = peers.now();
  }

  /**
   * Whether the sender remembers writes that this process has lost. One that has it at another
   * address speaks of a clone, whose writes are no loss to the original.
   */
  boolean remembersMore(ProcessId self, Hello hello) {
    return !hello.credentials().copy()
        && (hello.vouches() || expectsHere(self, hello))
        && hello.generations().stream()
            .anyMatch(
                point ->
                    point.process().equals(self)
                        && point.generation() > recoveredGeneration
                        && point.incarnation() != incarnation);
  }

  /** Whether the voter with this node's id has just answered from elsewhere, on its own files. */
  boolean isOriginal(ProcessId self, Roster roster, Hello hello) {
    return hello.answers() == incarnation
        && hello.sender().name().equals(self.name())
        && hello.credentials().cleared()
        && roster.latest().contains(hello.sender());
  }

  /**
   * Whether a node of another cluster or lineage shows that this one stands in its voter's place. A
   * stray node must not stop a cluster, so the other needs a leader, unless this voter is alone.
   * Nor must a cluster's copies stop their originals.
   */
  boolean displaces(ProcessId self, VoterIdentity identity, Hello foreign) {
    Roster roster = identity.roster().orElseThrow();
    boolean related = foreign.cluster() == identity.cluster();
    boolean serves = !foreign.leader().equals(ProcessId.NOBODY);
    boolean displaces =
        roster.members().contains(self)
            && expectsHere(self, foreign)
            && (related
                ? serves
                    && !foreign.lineage().descendsFrom(identity.lineage())
                    && !isFollowing(identity, foreign)
                : serves || roster.latest().voters().equals(List.of(self)));
    if (displaces) {
      displacedAt = peers.now();
    }
    return displaces;
  }

  /** Whether the other cluster has fallen silent, and this node's own serves without it. */
  boolean isReinstated(Contacts contacts) {
    return !peers.isRecent(displacedAt)
        && contacts.originals().values().stream()
            .anyMatch(
                c ->
                    peers.isRecent(c)
                        && c.hello().confirmed()
                        && c.hello().leader().equals(c.hello().sender()));
  }

  /**
   * A participant enters a lineage in its own time, and may trust a leader of the old one still.
   */
  static boolean isFollowing(VoterIdentity identity, Hello foreign) {
    return foreign.cluster() == identity.cluster()
        && identity.lineage().isChildOf(foreign.lineage())
        && identity
            .lineage()
            .participants()
            .contains(new Lineage.Participant(foreign.sender(), foreign.credentials().place()));
  }

  private boolean expectsHere(ProcessId self, Hello hello) {
    return peers.settings().address().equals(hello.addresses().get(self.name()));
  }
}
