package dev.synod.status;

import java.util.Map;
import java.util.Optional;

/**
 * One node's view of one group. The slots are 0 where the node does not keep the group's log.
 *
 * @param decided the log is complete up to this slot
 * @param applied this node's replica has applied the slots up to this one
 * @param lag by how many slots each voter trails this node, as last reported
 * @param problem why this node's replica does not apply or cannot snapshot
 * @param version the version in force of a user's machine that this node runs, or else 0
 * @param bytes about what this node keeps of it: the latest snapshot, and the log after that
 */
public record GroupStatus(
    String name,
    Optional<String> leader,
    long epoch,
    long decided,
    long applied,
    Map<String, Long> lag,
    int pendingCalls,
    Optional<String> problem,
    int version,
    long bytes) {}
