/** What the logged layers share: their store, and the watch kept on it. Internal. */
@NullMarked
package dev.synod.storage;

import org.jspecify.annotations.NullMarked;
