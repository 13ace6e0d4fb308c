/** Processes, threads, clocks, disks and a network, all on one thread in virtual time. */
@NullMarked
package dev.synod.testkit.internal.runtime;

import org.jspecify.annotations.NullMarked;
