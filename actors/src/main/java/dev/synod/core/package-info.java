/** The vocabulary that all layers share. Internal. */
@NullMarked
package dev.synod.core;

import org.jspecify.annotations.NullMarked;
