/** The bytes of Synod's own records, on the wire and in storage. */
@NullMarked
package dev.synod.internal.wire;

import org.jspecify.annotations.NullMarked;
