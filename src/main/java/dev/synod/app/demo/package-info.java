/** The story that the demo tells and checks. */
@NullMarked
package dev.synod.app.demo;

import org.jspecify.annotations.NullMarked;
