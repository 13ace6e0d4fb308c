package dev.synod.internal.digest;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * A collection whose order does not count, whatever its class. A field that is declared as a mere
 * {@code Collection} promises none, and Jackson reads a list into it whatever it held.
 */
record AnyOrder(Collection<?> items) {
  /** The value as the state holds it. */
  static @Nullable Object unwrap(@Nullable Object value) {
    return value instanceof AnyOrder any ? any.items() : value;
  }
}
