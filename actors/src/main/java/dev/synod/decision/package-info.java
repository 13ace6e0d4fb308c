/** Named decisions, as a built-in machine. Internal. */
@NullMarked
package dev.synod.decision;

import org.jspecify.annotations.NullMarked;
