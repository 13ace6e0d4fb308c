/** Files and their fields, on a real disk or on one in memory that fails on demand. */
@NullMarked
package dev.synod.journal.internal.disk;

import org.jspecify.annotations.NullMarked;
