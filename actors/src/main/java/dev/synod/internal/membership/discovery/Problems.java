package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.identity.Conflict;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.stream.Collectors;

/** Why a voter does not vote, with the remedy. */
final class Problems {
  private Problems() {}

  static String outsider(ProcessId self, VoterIdentity identity) {
    boolean idListed =
        identity.roster().orElseThrow().members().stream()
            .anyMatch(m -> m.name().equals(self.name()));
    if (!idListed) {
      return "Node %1$s does not vote: it is not in the roster. To admit it, call addVoter or run: synod voters add %1$s ADDRESS"
          .formatted(self);
    }
    return identity.successor()
        ? "Node %s does not vote yet: its files were damaged, or are a copy. The other voters give it its vote back once enough of them are up."
            .formatted(self)
        : "Node %1$s does not vote: the roster knows it by another disk, so its data directory was emptied, was replaced, or is a copy of one that is in use. To readmit it, call replaceVoter(\"%1$s\") or run: synod voters replace %1$s"
            .formatted(self);
  }

  static String copy(ProcessId self, Regrouping others) {
    List<ProcessId> unheard = others.unheard();
    String cause =
        "Node %s does not vote yet: its data directory is %s, and may lack promises that the original has made."
            .formatted(self, others.isKnownToBeOld(self) ? "an old copy" : "a copy");
    if (!unheard.isEmpty()) {
      return "%s It waits to hear from %s. Start them if you can. The last resort, which gives up any acknowledged write that only they hold, is: synod voters repair --lost %s"
          .formatted(
              cause,
              unheard,
              unheard.stream().map(ProcessId::name).collect(Collectors.joining(",")));
    }
    if (!others.unknownToRoster().isEmpty()) {
      return "%s It waits to hear from %s, which may have become voters since. If they never did, run: synod voters repair"
          .formatted(cause, others.unknownToRoster());
    }
    return cause
        + " It waits a few seconds for the originals. If this lasts for over a minute, too many voters have old copies. To go on, and give up the acknowledged writes that they lack, run: synod voters repair";
  }

  static String regrouping(VoterIdentity identity) {
    return "The voters %s are regrouping. Until that is done it takes all of them to decide."
        .formatted(identity.lineage().voters(identity.roster().orElseThrow()));
  }

  static Conflict fork(ProcessId self, MembershipInput.Forked found) {
    return new Conflict(
        true,
        "The history has forked: voter %s and %s disagree on \"%s\" at or before slot %d, as after the rollback of a volume. No voter serves. Stop the voters of the side to give up, move their directories away, and run: synod voters repair --lost ID"
            .formatted(
                self,
                found.peer().nodeId().map(id -> "voter " + id).orElse("another"),
                found.group(),
                found.slot()));
  }

  static Conflict displaced(Hello hello, VoterIdentity identity) {
    String other =
        hello.cluster() == identity.cluster()
            ? "another line of cluster %x, which has gone on from the same directories"
                .formatted(hello.cluster())
            : "cluster %x, while this node belongs to cluster %x"
                .formatted(hello.cluster(), identity.cluster());
    return new Conflict(
        false,
        "This node serves nothing: voter %s at %s expects it here as a voter of %s. To rejoin that one, move this directory away, since it may hold acknowledged writes, start on an empty one, and replace this voter. Only if the other cluster is a stray, stop it and run: synod voters repair"
            .formatted(hello.sender(), hello.address(), other));
  }
}
