/** One node's copy of a machine. */
@NullMarked
package dev.synod.internal.replica;

import org.jspecify.annotations.NullMarked;
