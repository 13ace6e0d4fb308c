/** One simulated run, from its seed to its verdict. */
@NullMarked
package dev.synod.testkit.internal;

import org.jspecify.annotations.NullMarked;
