/** What a machine's replicas tell each other through its log: versions, digests and failures. */
@NullMarked
package dev.synod.internal.audit;

import org.jspecify.annotations.NullMarked;
