/** The eventual leader detector Ω. Internal. */
@NullMarked
package dev.synod.detector;

import org.jspecify.annotations.NullMarked;
