/** What happened in a run, as a digest, as text and as a diagram. */
@NullMarked
package dev.synod.testkit.internal.trace;

import org.jspecify.annotations.NullMarked;
