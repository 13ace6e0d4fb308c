/**
 * Tells whether two of a user's values are the same: by their digests, when they are on different
 * replicas, and part by part, when one was read back from the bytes of the other.
 */
@NullMarked
package dev.synod.internal.digest;

import org.jspecify.annotations.NullMarked;
