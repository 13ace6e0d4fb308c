/** Synod's use of Pekko Persistence. */
@NullMarked
package dev.synod.internal.storage;

import org.jspecify.annotations.NullMarked;
