package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Fields;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds a changeable object that a state holds twice, and that came back as two. A change to it
 * would show in both places on a running replica, and in one on a restored replica.
 */
final class Sharing {
  private final IdentityHashMap<Object, Object> copies = new IdentityHashMap<>(2);

  /**
   * Takes note of one pair of the walk.
   *
   * @param withinValue whether the nearest object around it, other than the state, has only final
   *     fields. A record and its successor often share a list that nobody changes.
   */
  @SuppressWarnings("ReferenceEquality")
  @Nullable String lostIn(Pair pair, boolean withinValue) {
    Object original = AnyOrder.unwrap(pair.original());
    Object copy = AnyOrder.unwrap(pair.copy());
    if (original == null
        || copy == null
        || copy == Pair.MISSING
        || !isChangeable(original, withinValue)) {
      return null;
    }
    Object earlier = copies.putIfAbsent(original, copy);
    return earlier == null || earlier == copy
        ? null
        : " is %s that the state also holds in another place, and came back as two, so a change to one would miss the other. Keep it in one place and refer to it by a key, or make it immutable."
            .formatted(Wording.kind(original));
  }

  private static boolean isChangeable(Object object, boolean withinValue) {
    Form form = Forms.of(object);
    if (form instanceof Form.Leaf) {
      return false;
    }
    if (form instanceof Fields fields) {
      return fields.mutable();
    }
    Class<?> type = object.getClass();
    // The JDK's unmodifiable collections are all nested classes.
    return form instanceof Form.Wrapper wrapper
        ? wrapper.kind().equals(Forms.ATOMIC)
        : !withinValue && Classes.isJdk(type) && !type.isArray() && !type.isMemberClass();
  }
}
