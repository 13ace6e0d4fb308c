package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import dev.synod.internal.digest.Form.Entries;
import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Items;
import dev.synod.internal.digest.Form.Leaf;
import dev.synod.internal.digest.Pair.Role;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Pairs each part of an original with its counterpart in the copy. */
final class Pairing {
  /** An entry of a map, or an element of a set with no value. */
  private record Member(@Nullable Object key, @Nullable Object value) {
    long digest() {
      return Digest.of(Arrays.asList(key, value)).exact();
    }
  }

  private static final int SAMPLE = 1024;

  private Pairing() {}

  /**
   * The two have forms of one kind.
   *
   * @param cyclic if so, parts that only their digests could pair are left out, since each digest
   *     would walk the whole value
   */
  static Iterator<Pair> of(Object original, Object copy, boolean cyclic) {
    var form = (Composite) Forms.of(original);
    var copyForm = (Composite) Forms.of(copy);
    if (form instanceof Fields fields) {
      return mapped(
          fields.properties().iterator(),
          field ->
              new Pair(
                  Role.FIELD,
                  field.name(),
                  field.getter().apply(original),
                  field.getter().apply(copy)));
    }
    if (form instanceof Items items && items.ordered()) {
      return byIndex(form.parts(original), copyForm.parts(copy));
    }
    if (original instanceof Map<?, ?> map
        && copy instanceof Map<?, ?> read
        && sameKeys(map, read)) {
      return mapped(
          map.entrySet().iterator(),
          entry ->
              new Pair(Role.INDEXED, entry.getKey(), entry.getValue(), read.get(entry.getKey())));
    }
    if (cyclic
        || (original instanceof Set<?> set
            && copy instanceof Set<?> read
            && sameLeaves(set, read))) {
      return Collections.emptyIterator();
    }
    return byDigest(original, copy);
  }

  private static boolean sameKeys(Map<?, ?> original, Map<?, ?> copy) {
    return original.size() == copy.size()
        && lookUp(() -> original.keySet().stream().allMatch(copy::containsKey));
  }

  private static boolean sameLeaves(Set<?> original, Set<?> copy) {
    return original.size() == copy.size()
        && original.stream().allMatch(item -> item == null || Forms.of(item) instanceof Leaf)
        && lookUp(() -> copy.containsAll(original));
  }

  private static boolean lookUp(BooleanSupplier found) {
    try {
      return found.getAsBoolean();
    } catch (ClassCastException | NullPointerException refusesSuchKeys) {
      return false;
    }
  }

  /** Of a large collection, only the members that differ and a sample of the others are held. */
  private static Iterator<Pair> byDigest(Object original, Object copy) {
    long[] digests = members(original).mapToLong(Member::digest).sorted().toArray();
    long[] copyDigests = members(copy).mapToLong(Member::digest).sorted().toArray();
    long sampled = digests.length > SAMPLE ? digests[SAMPLE] : Long.MAX_VALUE;
    return pairUp(
        select(original, sampled, copyDigests),
        select(copy, sampled, digests),
        Forms.of(original) instanceof Entries);
  }

  private static List<Member> select(Object collection, long sampled, long[] others) {
    return members(collection)
        .filter(
            member -> {
              long digest = member.digest();
              return digest <= sampled || Arrays.binarySearch(others, digest) < 0;
            })
        .toList();
  }

  private static Stream<Member> members(Object collection) {
    var form = (Composite) Forms.of(collection);
    var parts = form.parts(collection);
    return Stream.generate(parts::hasNext)
        .takeWhile(more -> more)
        .map(more -> new Member(parts.next(), form instanceof Entries ? parts.next() : null));
  }

  /** What digests cannot pair is paired by equal keys, and the rest as it comes. */
  private static Iterator<Pair> pairUp(List<Member> originals, List<Member> copies, boolean map) {
    List<Pair> pairs = new ArrayList<>();
    List<Function<Member, @Nullable Object>> likenesses =
        List.of(Member::digest, Member::key, member -> true);
    for (var likeness : likenesses) {
      Map<@Nullable Object, ArrayDeque<Member>> waiting = new LinkedHashMap<>();
      for (Member copy : copies) {
        waiting.computeIfAbsent(likeness.apply(copy), key -> new ArrayDeque<>(1)).add(copy);
      }
      List<Member> unpaired = new ArrayList<>();
      for (Member original : originals) {
        ArrayDeque<Member> alike = waiting.get(likeness.apply(original));
        Member copy = alike == null ? null : alike.poll();
        if (copy == null) {
          unpaired.add(original);
          continue;
        }
        pairs.add(new Pair(Role.MEMBER, null, original.key(), copy.key()));
        if (map) {
          pairs.add(new Pair(Role.INDEXED, original.key(), original.value(), copy.value()));
        }
      }
      originals = unpaired;
      copies = waiting.values().stream().flatMap(ArrayDeque::stream).toList();
    }
    // A change of size comes first, as it explains the wrong pairs that it causes.
    if (!originals.isEmpty()) {
      pairs.add(0, new Pair(Role.MEMBER, null, originals.get(0).key(), Pair.MISSING));
    } else if (!copies.isEmpty()) {
      pairs.add(0, new Pair(Role.MEMBER, null, Pair.MISSING, copies.get(0).key()));
    }
    return pairs.iterator();
  }

  private static Iterator<Pair> byIndex(
      Iterator<? extends @Nullable Object> originals, Iterator<? extends @Nullable Object> copies) {
    return new Iterator<>() {
      private int index;

      @Override
      public boolean hasNext() {
        return originals.hasNext() || copies.hasNext();
      }

      @Override
      public Pair next() {
        return new Pair(
            Role.INDEXED,
            index++,
            originals.hasNext() ? originals.next() : Pair.MISSING,
            copies.hasNext() ? copies.next() : Pair.MISSING);
      }
    };
  }

  private static <T> Iterator<Pair> mapped(Iterator<T> source, Function<T, Pair> pair) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return source.hasNext();
      }

      @Override
      public Pair next() {
        return pair.apply(source.next());
      }
    };
  }
}
