/** The benchmark commands. */
@NullMarked
package dev.synod.benchmarks;

import org.jspecify.annotations.NullMarked;
