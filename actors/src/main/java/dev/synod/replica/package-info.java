/** The state-machine layer: applies the log exactly once, answers callers, snapshots. Internal. */
@NullMarked
package dev.synod.replica;

import org.jspecify.annotations.NullMarked;
