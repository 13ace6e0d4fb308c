package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Puts one object in all the places of each group of {@link Aliases}, in a state just read. */
@SuppressWarnings("ReferenceEquality") // Identity is what it is about.
final class Joining {
  private static final int UNSHARED = -1;

  /** A place cannot be given the object that the others of its group hold. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  /** {@code replaced} holds the new parts, by their index. */
  private record Level(Places places, int group, Map<Integer, Object> replaced) {
    Level(Object held, long base, int group) {
      this(new Places(held, base), group, new HashMap<>());
    }
  }

  private final Aliases aliases;
  private final ArrayDeque<Level> path = new ArrayDeque<>();
  private final Map<Integer, Object> chosen = new HashMap<>();
  private final BitSet found = new BitSet();
  private Object state;

  Joining(Object copy, Aliases aliases) {
    this.aliases = aliases;
    state = copy;
    if (Forms.of(copy) instanceof Composite) {
      path.add(new Level(copy, 0, UNSHARED));
    }
    while (!path.isEmpty()) {
      Level level = path.getLast();
      if (level.places().advance()) {
        enter(level);
      } else {
        leave(path.removeLast());
      }
    }
  }

  Object state() {
    return state;
  }

  /** The indexes of the aliases whose place the state has. */
  BitSet found() {
    return found;
  }

  /** A constructor may have copied what it was given. */
  boolean hasHeld(TreeWalk survey) {
    Set<Object> joined = Collections.newSetFromMap(new IdentityHashMap<>());
    joined.addAll(chosen.values());
    return new Sharing(state, survey, joined::contains).repeats()
        >= found.cardinality() - chosen.size();
  }

  private void enter(Level level) {
    Object held = level.places().part();
    Object part = AnyOrder.unwrap(held);
    if (held == null || part == null) {
      return;
    }
    boolean hasParts = Forms.of(part) instanceof Composite;
    if (!hasParts && !Changeable.is(part)) {
      return;
    }
    long place = level.places().place();
    int index = aliases.indexOf(place);
    int group = index < 0 ? UNSHARED : aliases.groupAt(index);
    if (index >= 0) {
      found.set(index);
      Object first = chosen.putIfAbsent(group, part);
      if (first != null) {
        replace(level, part, first);
        return;
      }
    }
    if (hasParts) {
      path.add(new Level(held, index < 0 ? place : Places.within(group), group));
    }
  }

  private static void replace(Level level, Object part, Object first) {
    if (part == first) {
      return;
    }
    // Of one class, or it would depend on the order of the walk whether each place takes it.
    if (part.getClass() != first.getClass() || !Digest.of(part).equals(Digest.of(first))) {
      throw new Failure(
          "it is read as %s in one, and as %s in another"
              .formatted(Wording.kind(first), Wording.kind(part)),
          null);
    }
    level.replaced().put(level.places().index(), first);
  }

  private void leave(Level level) {
    if (level.replaced().isEmpty()) {
      return;
    }
    Object owner = level.places().owner;
    Object rebuilt;
    try {
      rebuilt = Rebuilding.with(owner, level.replaced());
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new Failure("Synod cannot put it back into " + Wording.kind(owner), e);
    }
    if (level.group() != UNSHARED) {
      chosen.put(level.group(), rebuilt);
    }
    Level holder = path.peekLast();
    if (holder == null) {
      state = rebuilt;
    } else if (rebuilt != owner) {
      holder.replaced().put(holder.places().index(), rebuilt);
    }
  }
}
