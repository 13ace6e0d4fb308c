package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Entries;
import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Items;
import dev.synod.internal.digest.Form.Leaf;
import dev.synod.internal.digest.Form.Wrapper;
import dev.synod.internal.digest.Pair.Role;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks an original and its copy side by side, up to the first difference. */
@SuppressWarnings("ReferenceEquality") // Each class has one form, and MISSING is a marker.
final class Comparison {
  private record Level(Pair pair, Object original, Object copy, Iterator<Pair> parts) {}

  private final boolean ofState;
  private final Predicate<Fields> judgesItself;
  private final TreeWalk survey;
  private final List<Level> path = new ArrayList<>();
  private final Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>(2));

  private boolean excused;

  private Comparison(Object original, boolean ofState, Predicate<Fields> judgesItself) {
    this.ofState = ofState;
    this.judgesItself = judgesItself;
    survey = new TreeWalk(original);
  }

  static Optional<String> ofStates(
      Object original, Object copy, Predicate<Fields> judgesItself, Consumer<Aliases> aliases) {
    var comparison = new Comparison(original, true, judgesItself);
    return comparison
        .ofValues(original, copy)
        .or(() -> comparison.ofSharing(original, copy, aliases));
  }

  private Optional<String> ofValues(Object original, Object copy) {
    visited.clear();
    return walk(original, copy).or(() -> byDigests(original, copy));
  }

  /** Joins in the copy what is one object in the original, as a restore would. */
  private Optional<String> ofSharing(Object original, Object copy, Consumer<Aliases> needed) {
    var sharing = new Sharing(original, survey, Changeable::is);
    Object example = sharing.example();
    if (example == null) {
      return Optional.empty();
    }
    long kept = new Sharing(copy, survey, Changeable::is).repeats();
    if (kept == sharing.repeats() || (survey.cyclic() && kept > sharing.repeats())) {
      return Optional.empty();
    }
    String obstacle;
    try {
      if (survey.cyclic()) {
        obstacle = "Synod cannot join them in a state with a cycle of references";
      } else {
        Aliases aliases = Aliases.of(original, sharing);
        var joining = new Joining(copy, aliases);
        // What a class that judges itself leaves out of its bytes has no place in the copy.
        if ((excused || joining.found().cardinality() == aliases.size())
            && joining.hasHeld(survey)) {
          needed.accept(aliases.only(joining.found()));
          return ofValues(original, joining.state());
        }
        obstacle = "a constructor copies it";
      }
    } catch (Joining.Failure e) {
      obstacle = String.valueOf(e.getMessage());
    }
    return Optional.of(Wording.name(original) + Wording.split(example, obstacle));
  }

  static Optional<String> ofCommands(Object original, Object copy) {
    var comparison = new Comparison(original, false, Fields::ownEquals);
    return comparison
        .walk(original, copy)
        .or(
            () ->
                comparison.survey.cyclic()
                    ? comparison.byDigests(original, copy)
                    : Optional.empty());
  }

  /** The walk trusts the {@code equals} of keys, and does not go everywhere in a cycle. */
  private Optional<String> byDigests(Object original, Object copy) {
    return excused || survey.digest().equals(Digest.of(copy))
        ? Optional.empty()
        : Optional.of(Wording.name(original) + Wording.CHANGED_SOMEWHERE);
  }

  private Optional<String> walk(Object original, Object copy) {
    for (Pair pair = new Pair(Role.WHOLE, null, original, copy); pair != null; pair = nextPair()) {
      String fault = ofState ? Behaviours.lostIn(pair) : null;
      if (fault == null) {
        fault = compare(pair, pair.original(), pair.copy());
        if (fault != null && excuse()) {
          fault = null;
        }
      }
      if (fault != null) {
        List<Pair> steps = Stream.concat(path.stream().map(Level::pair), Stream.of(pair)).toList();
        return Optional.of(Wording.path(original, steps) + fault);
      }
    }
    return Optional.empty();
  }

  private @Nullable Pair nextPair() {
    while (!path.isEmpty()) {
      Iterator<Pair> parts = path.get(path.size() - 1).parts();
      if (parts.hasNext()) {
        return parts.next();
      }
      path.remove(path.size() - 1);
    }
    return null;
  }

  /** Leaves the nearest enclosing value that may judge itself, and finds its copy equal. */
  private boolean excuse() {
    for (int depth = path.size() - 1; depth >= 0; depth--) {
      Level level = path.get(depth);
      if (Forms.of(level.original()) instanceof Fields fields
          && judgesItself.test(fields)
          && level.original().equals(level.copy())) {
        path.subList(depth, path.size()).clear();
        excused = true;
        return true;
      }
    }
    return false;
  }

  /** Says what is wrong with the two themselves, or else puts their parts on the path. */
  private @Nullable String compare(Pair pair, @Nullable Object original, @Nullable Object copy) {
    if (original == copy || (original instanceof String && original.equals(copy))) {
      return null;
    }
    if (original == Pair.MISSING || copy == Pair.MISSING) {
      return copy == Pair.MISSING ? Wording.lost(original) : Wording.added(copy);
    }
    if (original == null || original.getClass() == Object.class) {
      // Jackson, or a constructor, puts something empty in place of null or of a bare lock.
      Hash read = new TreeWalk(copy).hash();
      return read.blank() || read.content() == 0 ? null : Wording.changed(original, copy);
    }
    if (copy == null) {
      // A restored state must not hold null where the other replicas hold something empty.
      return !ofState && new TreeWalk(original).hash().blank()
          ? null
          : Wording.changed(original, null);
    }
    Form form = Forms.of(original);
    Form copyForm = Forms.of(copy);
    if (form instanceof Leaf leaf && copyForm instanceof Leaf copyLeaf) {
      return compareLeaves(original, leaf, copy, copyLeaf);
    }
    if (form instanceof Wrapper || copyForm instanceof Wrapper) {
      if (ofState && !sameKind(form, copyForm)) {
        return Wording.retyped(original, copy);
      }
      var inside = new Pair(Role.WHOLE, null, inside(original), inside(copy));
      return descend(pair, original, copy, List.of(inside));
    }
    if (!sameKind(form, copyForm)) {
      return Wording.retyped(original, copy);
    }
    return descend(pair, original, copy, () -> Pairing.of(original, copy, survey.cyclic()));
  }

  private @Nullable String descend(Pair pair, Object original, Object copy, Iterable<Pair> parts) {
    if (!survey.tangled() || visited.add(original)) {

      path.add(new Level(pair, original, copy, parts.iterator()));
    }
    return null;
  }

  private static @Nullable Object inside(Object value) {
    return Forms.of(value) instanceof Wrapper wrapper ? wrapper.inside().apply(value) : value;
  }

  private boolean sameKind(Form form, Form copyForm) {
    if (form instanceof Items items && copyForm instanceof Items copyItems) {
      return !ofState || items.ordered() == copyItems.ordered();
    }
    if (form instanceof Wrapper wrapper && copyForm instanceof Wrapper copyWrapper) {
      return wrapper.kind().equals(copyWrapper.kind());
    }
    return form == copyForm || (form instanceof Entries && copyForm instanceof Entries);
  }

  private @Nullable String compareLeaves(Object original, Leaf leaf, Object copy, Leaf copyLeaf) {
    if (!ofState && printAlike(original, copy)) {
      return null;
    }
    if (!leaf.kind().equals(copyLeaf.kind())) {
      return Wording.retyped(original, copy);
    }
    boolean same =
        leaf == Leaves.OPAQUE
            ? Opaque.alike(original, copy)
            : leaf.bits().applyAsLong(original) == copyLeaf.bits().applyAsLong(copy);
    return same ? null : Wording.changed(original, copy);
  }

  /** In a place without a type, 0.1f and a decimal 0.10 both come back as the double 0.1. */
  private static boolean printAlike(Object original, Object copy) {
    return original instanceof Number number
        && copy instanceof Number read
        && number.getClass() != read.getClass()
        && Double.isFinite(number.doubleValue() + read.doubleValue())
        && new BigDecimal(number.toString()).compareTo(new BigDecimal(read.toString())) == 0;
  }
}
