package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.Roster;
import java.util.Optional;

/** What the membership of a voter or of a client reacts to. */
public sealed interface MembershipInput
    permits Hello, MembershipInput.Tick, MembershipInput.Probe, MembershipInput.Learned {

  record Tick() implements MembershipInput {}

  /** Asks all voters, and whoever is at this address, to say hello now. */
  record Probe(Optional<String> address) implements MembershipInput {}

  /** This node's replica of the roster machine has reached this state. */
  record Learned(Roster roster) implements MembershipInput {}
}
