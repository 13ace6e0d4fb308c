package dev.synod.status;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One node's view of itself and its cluster, at one moment.
 *
 * @param nodeId absent on a client
 * @param clusterId absent until the node has heard of a roster
 * @param voters the ids in the stored roster
 * @param changingTo the ids that the roster is changing to, or empty
 * @param leader the voter that this node takes for the leader
 * @param ready whether calls from this node can be expected to succeed, and it can stand in for
 *     another voter
 * @param problem why this node does not vote, cannot call or is not ready, with the remedy
 * @param droppedMessages messages from other clusters and unknown senders
 * @param routes what carries this node's messages to each other voter, by id
 * @param warning what does no harm yet, and should be put right
 */
public record NodeStatus(
    Optional<String> nodeId,
    Role role,
    Optional<String> clusterId,
    List<String> voters,
    List<String> changingTo,
    Optional<String> leader,
    boolean ready,
    Optional<String> problem,
    Optional<String> storageError,
    long droppedMessages,
    List<GroupStatus> groups,
    Map<String, Route> routes,
    Optional<String> warning) {

  public enum Route {
    /** Synod's own connections. */
    LINK,
    /** The host's Artery, since the link is off or has not connected. */
    ARTERY,
    /** Nothing: there is no link, and Artery has quarantined that voter until it restarts. */
    QUARANTINED
  }

  public enum Role {
    /** It has no node id and no disk. */
    CLIENT,
    /** It is recovering, or waiting to hear from other voters. */
    STARTING,
    VOTER,
    /** It is fetching the state, and votes once it has it. */
    JOINING,
    /**
     * It has a node id, but the roster does not list its disk, or it runs on a copy, or it knows of
     * a second history.
     */
    NOT_VOTING
  }
}
