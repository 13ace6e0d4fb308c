/** Adding, replacing and removing voters. */
@NullMarked
package dev.synod.internal.membership.change;

import org.jspecify.annotations.NullMarked;
