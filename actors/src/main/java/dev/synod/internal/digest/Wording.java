package dev.synod.internal.digest;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The sentences that follow a path. They stay short, however large the values are. */
final class Wording {
  private static final int LONGEST_VALUE = 40;
  private static final int STEPS_AT_EACH_END = 8;

  private static final String STORE_IT =
      " Make the serializer write it and read it, or mark it transient if it is only a cache.";

  static final String CHANGED_SOMEWHERE =
      " came back changed, in a key of a map or within a cycle of references." + STORE_IT;

  private Wording() {}

  static String path(Object root, List<Pair> steps) {
    int size = steps.size();
    return name(root)
        + (size <= 2 * STEPS_AT_EACH_END
            ? joined(steps)
            : joined(steps.subList(0, STEPS_AT_EACH_END))
                + "…"
                + joined(steps.subList(size - STEPS_AT_EACH_END, size)));
  }

  private static String joined(List<Pair> steps) {
    return steps.stream().map(Pair::step).collect(Collectors.joining());
  }

  static String changed(@Nullable Object original, @Nullable Object copy) {
    if (original instanceof String text && text.codePoints().anyMatch(Wording::isLoneSurrogate)) {
      return " has half of a surrogate pair, which the serializer cannot write. Use valid Unicode.";
    }
    String before = brief(original);
    String after = brief(copy);
    return before.equals(after)
        ? " was %s, and came back with other contents.".formatted(before) + STORE_IT
        : " was %s, and came back as %s.".formatted(before, after) + STORE_IT;
  }

  static String retyped(Object original, Object copy) {
    return " was %s, and came back as %s.".formatted(kind(original), kind(copy))
        + " Declare its exact type, or annotate the declared type with @JsonTypeInfo.";
  }

  static String split(Object example, String obstacle) {
    return " holds a changeable object in two places, such as %s. It came back as two, and %s. Keep it in one place and refer to it by a key, or make it immutable."
        .formatted(kind(example), obstacle);
  }

  static String lost(@Nullable Object original) {
    return " was %s, and did not come back. Make the serializer keep every element."
        .formatted(brief(original));
  }

  static String added(@Nullable Object copy) {
    return " came back as %s, which was not there. Make reading add nothing to what was written."
        .formatted(brief(copy));
  }

  /** Runs no {@code toString} of a user's, which may be slow or endless. */
  static String brief(@Nullable Object value) {
    if (value == null) {
      return "null";
    }
    if (value instanceof String text) {
      return '"' + shortened(text) + '"';
    }
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    boolean printable =
        Classes.isJdk(value.getClass())
            && !value.getClass().isArray()
            && Forms.of(value) instanceof Form.Leaf;
    return printable ? shortened(value.toString()) : kind(value);
  }

  static String kind(Object value) {
    String name = name(value);
    return ("AEIO".indexOf(name.charAt(0)) >= 0 ? "an " : "a ") + name;
  }

  /** Names a collection by its interface where its class would mean nothing to the user. */
  static String name(Object value) {
    if (value instanceof AnyOrder any) {
      return name(any.items());
    }
    Class<?> type = value.getClass();
    boolean scala = type.getName().startsWith("scala.collection.");
    if (scala || (Classes.isJdk(type) && type.isMemberClass())) {
      Form form = Forms.of(value);
      if (form instanceof Form.Entries) {
        return "Map";
      }
      if (form instanceof Form.Items items) {
        return items.ordered() ? "List" : value instanceof Set ? "Set" : "Collection";
      }
    }
    return (type.isAnonymousClass() ? type.getSuperclass() : type).getSimpleName();
  }

  private static String shortened(String text) {
    var start = new StringBuilder();
    text.codePoints()
        .limit(LONGEST_VALUE)
        .forEach(point -> start.appendCodePoint(isLoneSurrogate(point) ? '?' : point));
    return start.length() < text.length() ? start + "…" : start.toString();
  }

  private static boolean isLoneSurrogate(int codePoint) {
    return Character.getType(codePoint) == Character.SURROGATE;
  }
}
