/** Synod's nodes on simulated processes. */
@NullMarked
package dev.synod.testkit.internal.cluster;

import org.jspecify.annotations.NullMarked;
