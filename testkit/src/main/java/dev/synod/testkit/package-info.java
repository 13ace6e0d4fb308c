/**
 * Runs production actors and the production journal on one thread, in virtual time, from a seed.
 */
@NullMarked
package dev.synod.testkit;

import org.jspecify.annotations.NullMarked;
