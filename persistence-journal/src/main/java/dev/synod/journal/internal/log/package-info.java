/** The journal's segments and frames. */
@NullMarked
package dev.synod.journal.internal.log;

import org.jspecify.annotations.NullMarked;
