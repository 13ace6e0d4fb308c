/** What Synod knows of Pekko Cluster's members, singletons and shards. */
@NullMarked
package dev.synod.cluster.internal.failover;

import org.jspecify.annotations.NullMarked;
