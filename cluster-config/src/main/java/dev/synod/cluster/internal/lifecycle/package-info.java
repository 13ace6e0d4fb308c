/** Starts and stops a node with its actor system. */
@NullMarked
package dev.synod.cluster.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
