/** Machine snapshots: kept in the snapshot store, and fetched from peers. */
@NullMarked
package dev.synod.internal.snapshot;

import org.jspecify.annotations.NullMarked;
