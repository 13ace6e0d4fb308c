/** Who votes: forming the roster, spreading it, and changing it. Internal. */
@NullMarked
package dev.synod.roster;

import org.jspecify.annotations.NullMarked;
