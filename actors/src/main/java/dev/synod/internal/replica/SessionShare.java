package dev.synod.internal.replica;

import dev.synod.internal.client.Budget;

/**
 * What one replica's sessions take of its node's memory for them. All replicas must forget alike,
 * so one that has too many says so in the log.
 */
final class SessionShare {
  /** A session, the listener of its caller with an address, and their places in two maps. */
  private static final int SESSION_BYTES = 320;

  private static final int FEWEST_KEPT = 16;

  /** A request may be lost, so it is made again after this many more sessions. */
  private static final int OPENINGS_BETWEEN_ASKS = 8;

  private final ReplicaHost host;
  private final Budget budget;
  private long held;
  private int openingsUntilAsk;

  SessionShare(ReplicaHost host) {
    this.host = host;
    budget = host.calls().memory().sessions;
  }

  void hold(int sessions) {
    long bytes = (long) sessions * SESSION_BYTES;
    budget.add(bytes - held);
    held = bytes;
  }

  void uponOpened(int sessions) {
    hold(sessions);
    if (--openingsUntilAsk <= 0 && sessions > FEWEST_KEPT && !budget.allows(held, 0)) {
      openingsUntilAsk = OPENINGS_BETWEEN_ASKS;
      host.appendControl(new ForgetSessions(Math.max(FEWEST_KEPT, sessions / 2)));
    }
    openingsUntilAsk = Math.max(0, openingsUntilAsk);
  }
}
