/** How Synod's own messages and records become bytes. Internal. */
@NullMarked
package dev.synod.wire;

import org.jspecify.annotations.NullMarked;
