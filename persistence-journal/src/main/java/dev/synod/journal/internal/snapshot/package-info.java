/** The snapshot store's files. */
@NullMarked
package dev.synod.journal.internal.snapshot;

import org.jspecify.annotations.NullMarked;
