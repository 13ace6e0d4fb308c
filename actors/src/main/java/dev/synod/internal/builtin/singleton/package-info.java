/** Synod's own singleton: an actor that runs wherever its lease is held. */
@NullMarked
package dev.synod.internal.builtin.singleton;

import org.jspecify.annotations.NullMarked;
