package dev.synod.internal.digest;

import org.jspecify.annotations.Nullable;

/**
 * A part of the original, and the part of the copy that should be the same.
 *
 * @param place a field's name, an index or a key, as {@code role} says
 */
record Pair(Role role, @Nullable Object place, @Nullable Object original, @Nullable Object copy) {
  /** In place of a part that only one side has. */
  static final Object MISSING = new Object();

  enum Role {
    WHOLE,
    FIELD,
    INDEXED,
    /** An element of a set, or a key of a map. */
    MEMBER
  }

  String step() {
    return switch (role) {
      case WHOLE -> "";
      case FIELD -> "." + place;
      case INDEXED -> "[" + Wording.brief(place) + "]";
      case MEMBER -> "{…}";
    };
  }
}
