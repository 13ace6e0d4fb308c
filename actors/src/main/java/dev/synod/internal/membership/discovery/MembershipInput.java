package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.Roster;
import dev.synod.paxos.ProcessId;
import java.util.Optional;
import java.util.function.Consumer;

/** What the membership of a voter or of a client reacts to. */
public sealed interface MembershipInput
    permits Hello,
        MembershipInput.Tick,
        MembershipInput.Probe,
        MembershipInput.Forked,
        MembershipInput.Learned,
        MembershipInput.Progressed,
        MembershipInput.Outdated {

  record Tick() implements MembershipInput {}

  /** Asks all voters, and whoever is at this address, to say hello now, and asks for the view. */
  record Probe(Optional<String> address, Optional<Attestation> attestation, Consumer<View> replyTo)
      implements MembershipInput {}

  /** That peer's log of the group differs from this node's, at or before this slot. */
  record Forked(String group, ProcessId peer, long slot) implements MembershipInput {}

  /** This node's replica of the roster machine has reached this state. */
  record Learned(Roster roster) implements MembershipInput {}

  /** How far this node's groups have come, of those in the roster of this version. */
  record Progressed(long version, ChangeProgress progress) implements MembershipInput {
    public static final Progressed NONE = new Progressed(-1, ChangeProgress.NONE);
  }

  /** A message has come from a release of format 1 at this address. */
  record Outdated(String address) implements MembershipInput {}
}
