/** Keeps the events that machines emit, and takes them to their readers on any node. */
@NullMarked
package dev.synod.internal.events;

import org.jspecify.annotations.NullMarked;
