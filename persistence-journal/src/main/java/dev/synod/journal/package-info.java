/** A durable embedded journal and snapshot store for Pekko Persistence. */
@NullMarked
package dev.synod.journal;

import org.jspecify.annotations.NullMarked;
