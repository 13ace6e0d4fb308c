/** Decides, through the log, which members of a Pekko Cluster are downed. */
@NullMarked
package dev.synod.internal.builtin.eviction;

import org.jspecify.annotations.NullMarked;
