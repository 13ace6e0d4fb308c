/** The libraries that Synod is compared with. */
@NullMarked
package dev.synod.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
