/** The caller's side of a machine: batching, retries, deadlines and completion. Internal. */
@NullMarked
package dev.synod.calls;

import org.jspecify.annotations.NullMarked;
