/** From decided slots to a log: ordering, delivery and compaction. */
@NullMarked
package dev.synod.internal.log;

import org.jspecify.annotations.NullMarked;
