/** What every part of a node shares. Nothing at or below this package is API. */
@NullMarked
package dev.synod.internal;

import org.jspecify.annotations.NullMarked;
