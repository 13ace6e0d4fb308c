/** The command line. */
@NullMarked
package dev.synod.app;

import org.jspecify.annotations.NullMarked;
