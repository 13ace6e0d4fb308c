package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Leaf;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Hashes a value as the tree that it unfolds to, since serializers do not keep what is shared. It
 * needs memory for the depth, not for the size. A value with a cycle goes to {@link GraphWalk}.
 */
final class TreeWalk {
  /** The hash of a part that took this many steps is kept, in case that the part is shared. */
  private static final int WORTH_KEEPING = 4096;

  private static final int MUCH_SHARING = 64;

  private static final class Level {
    final Object value;
    final Iterator<? extends @Nullable Object> parts;
    final Fold fold;
    long steps;

    Level(Object value, Composite form) {
      this.value = value;
      parts = form.parts(value);
      fold = new Fold(form);
    }
  }

  private final ArrayDeque<Level> path = new ArrayDeque<>(4);
  private final Map<Class<?>, IdentityHashMap<Object, Hash>> kept = new HashMap<>();
  private final Set<Fields> withOwnEquals = Collections.newSetFromMap(new IdentityHashMap<>(2));
  private final Hash hash;
  private int nextSearchDepth = 16;
  private long reused;
  private boolean cyclic;

  TreeWalk(@Nullable Object root) {
    Hash known = enter(root);
    hash = known != null ? known : walk();
  }

  Hash hash() {
    return hash;
  }

  Digest digest() {
    return new Digest(hash.exact(), hash.content());
  }

  boolean cyclic() {
    return cyclic;
  }

  /** Whether a walk that remembers nothing might not end. */
  boolean tangled() {
    return cyclic || reused > MUCH_SHARING;
  }

  /** Asks about the classes met that have an {@code equals} of their own. */
  boolean met(Predicate<Fields> wanted) {
    return withOwnEquals.stream().anyMatch(wanted);
  }

  private Hash walk() {
    while (true) {
      Level level = path.getLast();
      if (level.parts.hasNext()) {
        level.steps++;
        Hash part = enter(level.parts.next());
        if (part != null) {
          level.fold.add(part);
        } else if (path.size() == nextSearchDepth && searchForCycle()) {
          cyclic = true;
          return GraphWalk.hash(path.getFirst().value, this::note);
        }
        continue;
      }
      path.removeLast();
      Hash whole = level.fold.finish();
      Level parent = path.peekLast();
      if (parent == null) {
        return whole;
      }
      parent.fold.add(whole);
      if (level.steps < WORTH_KEEPING) {
        parent.steps += level.steps;
      } else {
        kept.computeIfAbsent(level.value.getClass(), type -> new IdentityHashMap<>())
            .put(level.value, whole);
      }
    }
  }

  /** Returns the value's hash, or null if the value is now at the end of the path. */
  private @Nullable Hash enter(@Nullable Object value) {
    if (value == null) {
      return Hash.NULL;
    }
    Form form = Forms.of(value);
    if (form instanceof Leaf leaf) {
      return leaf.hash(value);
    }
    var ofItsClass = kept.get(value.getClass());
    Hash known = ofItsClass == null ? null : ofItsClass.get(value);
    if (known != null) {
      reused++;
      return known;
    }
    note(form);
    path.addLast(new Level(value, (Composite) form));
    return null;
  }

  private void note(Form form) {
    if (form instanceof Fields fields && fields.ownEquals()) {
      withOwnEquals.add(fields);
    }
  }

  /** A cycle makes the path grow without end, so it is enough to look each time that it doubles. */
  private boolean searchForCycle() {
    nextSearchDepth *= 2;
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(path.size()));
    return !path.stream().allMatch(level -> seen.add(level.value));
  }
}
