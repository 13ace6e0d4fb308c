package dev.synod.internal.node;

import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;

/** What a group's actors tell their voter. The layers say which start of the group is meant. */
sealed interface GroupEvent extends Voter.Input {
  Group group();

  Layers layers();

  record Started(Group group, Layers layers) implements GroupEvent {}

  /** The group's log has reached this configuration. */
  record Configured(Group group, Layers layers, Configuration configuration)
      implements GroupEvent {}

  /** Whether the group's log has the decisions that its peers last reported. */
  record CaughtUp(Group group, Layers layers, boolean caughtUp) implements GroupEvent {}

  /** That peer's log differs from this one, at or before the slot. */
  record Forked(Group group, Layers layers, ProcessId peer, long slot) implements GroupEvent {}

  record Stopped(Group group, Layers layers) implements GroupEvent {}
}
