/** The backup file, how it is written, and how a voter is restored from it. */
@NullMarked
package dev.synod.cluster.internal.backup;

import org.jspecify.annotations.NullMarked;
