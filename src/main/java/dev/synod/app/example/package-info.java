/** A worked example of a state machine. */
@NullMarked
package dev.synod.app.example;

import org.jspecify.annotations.NullMarked;
