/** Leases, as a built-in machine and its callers. */
@NullMarked
package dev.synod.internal.builtin.lease;

import org.jspecify.annotations.NullMarked;
