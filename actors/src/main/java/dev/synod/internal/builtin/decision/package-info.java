/** Named decisions, as a built-in machine. */
@NullMarked
package dev.synod.internal.builtin.decision;

import org.jspecify.annotations.NullMarked;
