/** The roster: who votes, and which groups there are. */
@NullMarked
package dev.synod.internal.membership;

import org.jspecify.annotations.NullMarked;
