/** What makes it Multi-Paxos: follower progress, catch-up and the read index. */
@NullMarked
package dev.synod.internal.replication;

import org.jspecify.annotations.NullMarked;
