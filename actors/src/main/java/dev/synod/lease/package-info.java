/** Leases, as a built-in machine. Internal. */
@NullMarked
package dev.synod.lease;

import org.jspecify.annotations.NullMarked;
