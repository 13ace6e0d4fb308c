/** Small Pekko applications whose singletons are made to move, or to stay. */
@NullMarked
package dev.synod.benchmarks.singleton;

import org.jspecify.annotations.NullMarked;
