/** Synod inside a Pekko application. Start at {@link dev.synod.cluster.Synod}. */
@NullMarked
package dev.synod.cluster;

import org.jspecify.annotations.NullMarked;
