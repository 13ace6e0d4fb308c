/** What a voter stores about itself and its cluster. */
@NullMarked
package dev.synod.internal.membership.identity;

import org.jspecify.annotations.NullMarked;
