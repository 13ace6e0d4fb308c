/** A disk in memory that crashes and fails on demand, for tests and simulations. */
@NullMarked
package dev.synod.journal.memory;

import org.jspecify.annotations.NullMarked;
