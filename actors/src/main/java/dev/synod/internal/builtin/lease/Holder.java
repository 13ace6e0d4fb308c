package dev.synod.internal.builtin.lease;

/**
 * What others may know about whoever holds a lease.
 *
 * @param node the address of its node
 * @param contact where it takes messages, or empty
 * @param member the member of a Pekko Cluster for which it acts, or empty. That member is not
 *     evicted for silence while the lease is held, and gets no lease once it is evicted.
 */
public record Holder(String node, String contact, String member) {}
