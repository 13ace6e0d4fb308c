/** What an application writes and calls to get a replicated state machine. */
@NullMarked
package dev.synod.machine;

import org.jspecify.annotations.NullMarked;
