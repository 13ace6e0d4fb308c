/** What applications do in a run, and what they may expect. */
@NullMarked
package dev.synod.testkit.internal.workloads;

import org.jspecify.annotations.NullMarked;
