/** Starts and connects the actors of one node. */
@NullMarked
package dev.synod.internal.node;

import org.jspecify.annotations.NullMarked;
