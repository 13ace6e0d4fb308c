/**
 * The key-value store. It is written as an application would write it, on the public machine API
 * alone. A revision is the offset of the event that tells of the change.
 */
@NullMarked
package dev.synod.internal.builtin.keyvalue;

import org.jspecify.annotations.NullMarked;
