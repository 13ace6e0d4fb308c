/** A cluster of real JVMs on loopback, for the demo and the tests. */
@NullMarked
package dev.synod.app.local;

import org.jspecify.annotations.NullMarked;
