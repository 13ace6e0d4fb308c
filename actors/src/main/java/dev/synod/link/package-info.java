/** Stubborn links and stubborn broadcast, over a fair-loss link. Internal. */
@NullMarked
package dev.synod.link;

import org.jspecify.annotations.NullMarked;
