/** Starts, drives and measures clusters of JVMs. */
@NullMarked
package dev.synod.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
