/** What the two plugins share. */
@NullMarked
package dev.synod.journal.internal;

import org.jspecify.annotations.NullMarked;
