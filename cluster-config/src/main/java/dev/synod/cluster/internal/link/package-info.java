/** Carries Synod's messages over Artery. */
@NullMarked
package dev.synod.cluster.internal.link;

import org.jspecify.annotations.NullMarked;
