package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the objects that a state holds more than once, and that are changeable or hold something
 * that is. A change to one shows in all of its places, and must do so on a restored replica too.
 */
final class Sharing {
  private enum Mark {
    /** Nothing in it can change. Only a tangled walk takes note of that. */
    FROZEN,
    CHANGEABLE,
    SHARED
  }

  private static final class Level {
    final Object value;
    final Iterator<? extends @Nullable Object> parts;
    boolean changeable;

    Level(Object value, Iterator<? extends @Nullable Object> parts, boolean changeable) {
      this.value = value;
      this.parts = parts;
      this.changeable = changeable;
    }
  }

  /** By class, so that the many plain records of a large state are never looked up. */
  private final Map<Class<?>, IdentityHashMap<Object, Mark>> marks = new HashMap<>();

  private final ArrayDeque<Level> path = new ArrayDeque<>();
  private final Predicate<Object> changeable;
  private final TreeWalk survey;
  private long repeats;
  private @Nullable Object example;

  /** {@code survey} is of this state, or of an equal one. */
  Sharing(Object state, TreeWalk survey, Predicate<Object> changeable) {
    this.changeable = changeable;
    this.survey = survey;
    enter(state);
    while (!path.isEmpty()) {
      Level level = path.getLast();
      if (level.parts.hasNext()) {
        level.changeable |= enter(AnyOrder.unwrap(level.parts.next()));
      } else {
        leave(path.removeLast());
      }
    }
  }

  /** How often the walk came to such an object again. */
  long repeats() {
    return repeats;
  }

  /** One of the objects, if there is any. */
  @Nullable Object example() {
    return example;
  }

  boolean isShared(Object value) {
    return markOf(value) == Mark.SHARED;
  }

  boolean canChange(Object value) {
    Mark mark = markOf(value);
    return mark != null && mark != Mark.FROZEN;
  }

  /** Returns whether the value is known, by now, to be changeable or to hold what is. */
  private boolean enter(@Nullable Object value) {
    if (value == null || Changeable.isNeverWithin(value)) {
      return false;
    }
    Mark mark = markOf(value);
    if (mark == Mark.FROZEN) {
      return false;
    }
    if (mark != null) {
      mark(value, Mark.SHARED);
      repeats++;
      example = example == null ? value : example;
      return true;
    }
    boolean itself = changeable.test(value);
    if (Forms.of(value) instanceof Composite form) {
      // Within a cycle, what lies deeper would depend on the order of the walk.
      itself = itself || (survey.cyclic() && hasChangeablePart(form, value));
      path.addLast(new Level(value, form.parts(value), itself));
      if (!itself && survey.tangled()) {
        mark(value, Mark.FROZEN);
      }
    }
    if (itself) {
      mark(value, Mark.CHANGEABLE);
    }
    return itself;
  }

  private void leave(Level level) {
    if (level.changeable && !survey.cyclic()) {
      mark(level.value, Mark.CHANGEABLE);
      if (!path.isEmpty()) {
        path.getLast().changeable = true;
      }
    }
  }

  private boolean hasChangeablePart(Composite form, Object value) {
    for (var parts = form.parts(value); parts.hasNext(); ) {
      Object part = AnyOrder.unwrap(parts.next());
      if (part != null && changeable.test(part)) {
        return true;
      }
    }
    return false;
  }

  private @Nullable Mark markOf(Object value) {
    var ofItsClass = marks.get(value.getClass());
    return ofItsClass == null ? null : ofItsClass.get(value);
  }

  private void mark(Object value, Mark mark) {
    marks.computeIfAbsent(value.getClass(), type -> new IdentityHashMap<>()).put(value, mark);
  }
}
