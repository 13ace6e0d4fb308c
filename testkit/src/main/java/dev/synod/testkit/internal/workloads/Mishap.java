package dev.synod.testkit.internal.workloads;

import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import dev.synod.testkit.internal.runtime.Incarnation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one call does to the replicas that are given it. */
final class Mishap {
  enum Kind {
    NONE,
    /** No replica can take it. */
    POISON,
    /** Each incarnation can take it or not, as if they had different code. */
    FICKLE,
    /** Once it has been applied, no incarnation that starts later can take it. */
    ON_REPLAY,
    THROWS_ONCE,
    MISCOUNTS_ONCE
  }

  final Kind kind;

  /** Whether it fails as it is read. If not, {@code apply} throws an Error. */
  final boolean unreadable;

  private final Chance chance;
  private final Map<Incarnation, Boolean> fails = new HashMap<>();
  private boolean applied;
  private boolean struck;

  Mishap(Kind kind, Chance chance) {
    this.kind = kind;
    this.chance = chance;
    unreadable = chance.happens(0.5);
  }

  /** In calm the code is fixed for a call that was applied, and any other stays poison. */
  boolean stops(Incarnation replica, boolean calm) {
    return switch (kind) {
      case POISON -> true;
      case FICKLE -> calm ? !applied : fails.computeIfAbsent(replica, any -> chance.happens(0.6));
      case ON_REPLAY -> !calm && applied && fails.getOrDefault(replica, true);
      case NONE, THROWS_ONCE, MISCOUNTS_ONCE -> false;
    };
  }

  /** Whether the replica that applies it now is the one that goes astray. */
  boolean strikes() {
    boolean strikes =
        (kind == Kind.THROWS_ONCE || kind == Kind.MISCOUNTS_ONCE) && !struck && chance.happens(0.5);
    struck |= strikes;
    return strikes;
  }

  void noteApplied(List<SimulatedNode.Running> running) {
    if (!applied && kind == Kind.ON_REPLAY) {
      running.forEach(at -> fails.put(at.home, false));
    }
    applied = true;
  }

  boolean wasApplied() {
    return applied;
  }
}
