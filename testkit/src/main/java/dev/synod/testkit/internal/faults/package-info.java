/** What goes wrong in a run, and what an operator does about it. */
@NullMarked
package dev.synod.testkit.internal.faults;

import org.jspecify.annotations.NullMarked;
