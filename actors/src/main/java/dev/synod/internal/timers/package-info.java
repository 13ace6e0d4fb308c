/** The time that a machine's replicas agree on, and the timers that go by it. */
@NullMarked
package dev.synod.internal.timers;

import org.jspecify.annotations.NullMarked;
