/** What runs inside each measured JVM. */
@NullMarked
package dev.synod.benchmarks.node;

import org.jspecify.annotations.NullMarked;
