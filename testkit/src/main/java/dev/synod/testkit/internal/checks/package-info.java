/** The properties that every run must keep. */
@NullMarked
package dev.synod.testkit.internal.checks;

import org.jspecify.annotations.NullMarked;
