package dev.synod.internal.membership;

import dev.synod.internal.Tuning;
import java.util.Optional;
import java.util.SortedMap;

/**
 * Who this node is. Addresses mean something only to the {@link Network}.
 *
 * @param nodeId absent on a client
 * @param voters the address of each voter, by id
 */
public record NodeSettings(
    Optional<String> nodeId, String address, SortedMap<String, String> voters, Tuning tuning) {}
