package dev.synod.cluster;

import dev.synod.internal.builtin.lease.Holder;
import dev.synod.internal.builtin.lease.LeaseReply.Holding;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A lease that some node holds.
 *
 * @param node the holder's address, as {@code host:port}
 * @param token its fencing token. It and the node are empty for a lease that was granted before
 *     format 2, or whose name nearly fills a command.
 * @param timeout how long the lease outlives its last renewal
 */
public record HeldLease(String name, Optional<String> node, OptionalLong token, Duration timeout) {

  static HeldLease of(Holding lease) {
    return new HeldLease(
        lease.name(),
        lease.holder().map(Holder::node),
        lease.holder().isPresent() ? OptionalLong.of(lease.token()) : OptionalLong.empty(),
        Duration.ofNanos(lease.timeoutNanos()));
  }
}
