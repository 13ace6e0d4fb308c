/** What callers and replicas exchange: batches, answers and users' values. */
@NullMarked
package dev.synod.internal.protocol;

import org.jspecify.annotations.NullMarked;
