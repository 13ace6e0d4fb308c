/** From decided slots to a log: ordering, compaction and snapshot transfer. */
@NullMarked
package dev.synod.internal.log;

import org.jspecify.annotations.NullMarked;
