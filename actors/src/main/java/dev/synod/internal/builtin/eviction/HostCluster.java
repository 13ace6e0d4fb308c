package dev.synod.internal.builtin.eviction;

import java.util.List;

/** A Pekko Cluster, as one of its members sees it. Members are named by address and uid. */
public interface HostCluster {

  /**
   * A member that is neither down nor exiting.
   *
   * @param up whether the others have admitted it
   * @param reachable whether no member suspects it
   * @param heard whether this member does not suspect it
   */
  record Member(String id, boolean voter, boolean up, boolean reachable, boolean heard) {}

  String self();

  /** Oldest first. */
  List<Member> members();

  /** How many voters Synod has, whether or not they are members. */
  int voters();

  void down(String member);
}
