/** What a node reports about itself. */
@NullMarked
package dev.synod.status;

import org.jspecify.annotations.NullMarked;
