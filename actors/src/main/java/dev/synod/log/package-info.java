/** The ordered log: it fills slots with batches, delivers them in order, and compacts. Internal. */
@NullMarked
package dev.synod.log;

import org.jspecify.annotations.NullMarked;
