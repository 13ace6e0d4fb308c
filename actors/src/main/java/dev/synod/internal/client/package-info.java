/** A node's calls to one machine: queued, batched, repeated and completed. */
@NullMarked
package dev.synod.internal.client;

import org.jspecify.annotations.NullMarked;
