package dev.synod.internal.digest;

import dev.synod.internal.digest.Pair.Role;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Comparator;
import java.util.Date;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Spliterator;
import java.util.concurrent.PriorityBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Finds copies that hold the same data as the original, but will act otherwise on later commands.
 * No digest sees that, and it can be told even while a collection is empty.
 */
final class Behaviours {
  private Behaviours() {}

  static @Nullable String lostIn(Pair pair) {
    Object original = AnyOrder.unwrap(pair.original());
    Object copy = AnyOrder.unwrap(pair.copy());
    if (original == null || copy == null || original instanceof String) {
      return null;
    }
    if (original instanceof Number) {
      return pair.role() == Role.MEMBER
              && copy instanceof Number
              && copy.getClass() != original.getClass()
          ? Wording.retyped(original, copy)
          : null;
    }
    if (original instanceof Object[] && !(copy instanceof Object[]) && copy != Pair.MISSING) {
      return Wording.retyped(original, copy);
    }
    Form form = Forms.of(original);
    if (form instanceof Form.Items || form instanceof Form.Entries) {
      return ofCollection(original, copy);
    }
    if (nanosBeyondMillis(original) != nanosBeyondMillis(copy)) {
      return " was a Timestamp, and came back without its nanoseconds. Keep an Instant.";
    }
    ZoneId zone = zoneOf(original);
    ZoneId copyZone = zoneOf(copy);
    return zone == null || copyZone == null || zone.equals(copyZone)
        ? null
        : " was in the time zone %s, and came back in %s. Use ZoneOffset.UTC, or keep an Instant and the zone beside it."
            .formatted(zone, copyZone);
  }

  private static @Nullable String ofCollection(Object original, Object copy) {
    Comparator<?> order = orderOf(original);
    if (order != null) {
      Comparator<?> copyOrder = orderOf(copy);
      if (copyOrder == null) {
        String sorted =
            original instanceof Queue
                ? "PriorityQueue"
                : Forms.of(original) instanceof Form.Entries
                    ? "TreeMap or SortedMap"
                    : "TreeSet or SortedSet";
        return became(original, copy, "is not sorted", "Declare the field as " + sorted);
      }
      return sortsAlike(original, order, copy, copyOrder)
          ? null
          : " came back without its comparator, so it sorts in another order. Make what it sorts"
              + " Comparable, or sort it anew in the constructor of the class that holds it.";
    }
    if (isInAccessOrder(original) && !isInAccessOrder(copy)) {
      return " was a map in access order, and came back in insertion order. Use insertion order, and remove and put a key in apply to make it the newest.";
    }
    if (original.getClass() == copy.getClass()) {
      return null;
    }
    if (hidesSorting(original) && !hidesSorting(copy) && orderOf(copy) == null) {
      String sorted = original instanceof Map ? "SortedMap" : "SortedSet";
      return became(original, copy, "is not sorted", "Declare the field as " + sorted);
    }
    if (original instanceof LinkedHashSet && !(copy instanceof LinkedHashSet)) {
      return became(
          original, copy, "forgets the order of insertion", "Declare the field as LinkedHashSet");
    }
    if (original instanceof LinkedHashMap && evicts(original.getClass())) {
      return became(original, copy, "never evicts", "Evict in apply instead");
    }
    if (original instanceof Set && copy instanceof Collection && !(copy instanceof Set)) {
      return became(original, copy, "allows duplicates", "Declare the field as Set");
    }
    return null;
  }

  /** No method tells, so it reads the first key, sees whether that moves, and moves it back. */
  private static boolean isInAccessOrder(Object collection) {
    if (!(collection instanceof Map<?, ?> map)
        || !(map instanceof LinkedHashMap
            || map.getClass().getName().startsWith("java.util.Collections$"))) {
      return false;
    }
    if (map.size() < 2) {
      return map.getClass() == LinkedHashMap.class
          && isInAccessOrder(twoKeysLike((LinkedHashMap<?, ?>) map));
    }
    if (!movesFirstKey(map)) {
      return false;
    }
    for (int moved = 1; moved < map.size(); moved++) {
      movesFirstKey(map);
    }
    return true;
  }

  @SuppressWarnings("ReturnValueIgnored")
  private static boolean movesFirstKey(Map<?, ?> map) {
    Object first = map.keySet().iterator().next();
    map.get(first);
    return !Objects.equals(map.keySet().iterator().next(), first);
  }

  @SuppressWarnings({"unchecked", "NonApiType"}) // It is cloned, and the clone emptied.
  private static Map<Integer, Integer> twoKeysLike(LinkedHashMap<?, ?> map) {
    var clone = (Map<Integer, Integer>) map.clone();
    clone.clear();
    clone.put(0, 0);
    clone.put(1, 1);
    return clone;
  }

  private static String became(Object original, Object copy, String flaw, String remedy) {
    return " was %s, and came back as %s, which %s. %s."
        .formatted(Wording.kind(original), Wording.kind(copy), flaw, remedy);
  }

  /** Null if the collection does not sort. */
  private static @Nullable Comparator<?> orderOf(Object collection) {
    if (collection instanceof SortedMap<?, ?> map) {
      return orNatural(map.comparator());
    } else if (collection instanceof SortedSet<?> set) {
      return orNatural(set.comparator());
    } else if (collection instanceof PriorityQueue<?> queue) {
      return orNatural(queue.comparator());
    } else if (collection instanceof PriorityBlockingQueue<?> queue) {
      return orNatural(queue.comparator());
    } else if (collection instanceof scala.collection.SortedOps<?, ?> sorted) {
      return sorted.ordering();
    }
    return null;
  }

  /** An unmodifiable map is not asked: it keeps its order when read back, and nothing is added. */
  private static boolean hidesSorting(Object wrapper) {
    String name = wrapper.getClass().getName();
    if (!name.startsWith("java.util.Collections$") || name.endsWith("UnmodifiableMap")) {
      return false;
    }
    Object keys = wrapper instanceof Map<?, ?> map ? map.keySet() : wrapper;
    return keys instanceof Set<?> set && set.spliterator().hasCharacteristics(Spliterator.SORTED);
  }

  private static Comparator<?> orNatural(@Nullable Comparator<?> order) {
    return order == null || order.getClass().getName().endsWith(".collect.NaturalOrdering")
        ? Comparator.<String>naturalOrder()
        : order;
  }

  /** Two comparators cannot be compared, so where both have one, the order of the keys decides. */
  private static boolean sortsAlike(
      Object original, Comparator<?> order, Object copy, Comparator<?> copyOrder) {
    Object natural = Comparator.<String>naturalOrder();
    if (order.equals(copyOrder)) {
      return true;
    }
    if (natural.equals(order) || natural.equals(copyOrder)) {
      return false;
    }
    if (original instanceof Queue) {
      return true;
    }
    Iterator<?> keys = keysOf(original);
    Iterator<?> copyKeys = keysOf(copy);
    while (keys.hasNext() && copyKeys.hasNext()) {
      if (!new TreeWalk(keys.next()).digest().equals(new TreeWalk(copyKeys.next()).digest())) {
        return false;
      }
    }
    return true;
  }

  private static Iterator<?> keysOf(Object sorted) {
    if (sorted instanceof scala.collection.Map<?, ?> map) {
      return scala.jdk.javaapi.CollectionConverters.asJava(map.keysIterator());
    }
    return sorted instanceof Map<?, ?> map
        ? map.keySet().iterator()
        : ((Form.Composite) Forms.of(sorted)).parts(sorted);
  }

  private static boolean evicts(Class<?> type) {
    return !Classes.isJdk(type)
        && (Arrays.stream(type.getDeclaredMethods())
                .anyMatch(method -> method.getName().equals("removeEldestEntry"))
            || evicts(type.getSuperclass()));
  }

  /** By name, since a runtime may lack the module java.sql. */
  @SuppressWarnings({"JavaUtilDate", "JavaInstantGetSecondsGetNano"})
  private static int nanosBeyondMillis(Object time) {
    return time instanceof Date date && date.getClass().getName().equals("java.sql.Timestamp")
        ? date.toInstant().getNano() % 1_000_000
        : 0;
  }

  private static @Nullable ZoneId zoneOf(Object time) {
    if (time instanceof ZonedDateTime zoned) {
      return zoned.getZone();
    }
    if (time instanceof Calendar calendar) {
      return calendar.getTimeZone().toZoneId();
    }
    return time instanceof OffsetDateTime offset ? offset.getOffset() : null;
  }
}
