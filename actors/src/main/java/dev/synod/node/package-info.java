/** Puts the layers together into one node, with no socket or file of its own. Internal. */
@NullMarked
package dev.synod.node;

import org.jspecify.annotations.NullMarked;
