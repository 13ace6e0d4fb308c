/** Carries Synod's messages between nodes: over connections of its own, or else over Artery. */
@NullMarked
package dev.synod.cluster.internal.link;

import org.jspecify.annotations.NullMarked;
