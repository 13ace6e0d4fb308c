package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import dev.synod.internal.digest.Form.Fields;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Gives an object other parts: in place where it allows that, and else in a new one like it. */
@SuppressWarnings("unchecked") // Each new part is of the class of the old.
final class Rebuilding {
  private Rebuilding() {}

  /** {@code replaced} holds the new parts, by their index in {@link Composite#parts}. */
  static Object with(Object owner, Map<Integer, Object> replaced)
      throws ReflectiveOperationException {
    var form = (Composite) Forms.of(owner);
    if (form instanceof Fields fields) {
      return withFields(owner, fields, replaced);
    }
    List<@Nullable Object> parts = new ArrayList<>();
    form.parts(owner).forEachRemaining(parts::add);
    replaced.forEach(parts::set);
    if (owner instanceof Object[] array) {
      return parts.toArray(array);
    } else if (owner instanceof Map<?, ?> map) {
      return withEntries((Map<@Nullable Object, @Nullable Object>) map, parts);
    } else if (owner instanceof Collection<?> items) {
      return withItems((Collection<@Nullable Object>) items, parts);
    } else if (owner instanceof AtomicReference<?> cell) {
      ((AtomicReference<@Nullable Object>) cell).set(parts.get(0));
      return cell;
    } else if (owner instanceof Optional) {
      return Optional.ofNullable(parts.get(0));
    }
    return ofScala(owner, parts);
  }

  private static Object withFields(Object owner, Fields form, Map<Integer, Object> replaced)
      throws ReflectiveOperationException {
    Map<Field, Object> values = new HashMap<>();
    replaced.forEach(
        (index, value) ->
            values.put(Objects.requireNonNull(form.properties().get(index).field()), value));
    if (owner instanceof Record) {
      return newRecord(owner, values);
    }
    for (Map.Entry<Field, Object> value : values.entrySet()) {
      value.getKey().set(owner, value.getValue());
    }
    return owner;
  }

  private static Object newRecord(Object old, Map<Field, Object> values)
      throws ReflectiveOperationException {
    Class<?> type = old.getClass();
    RecordComponent[] components = type.getRecordComponents();
    var arguments = new Object[components.length];
    for (int i = 0; i < components.length; i++) {
      Field field = type.getDeclaredField(components[i].getName());
      field.setAccessible(true);
      arguments[i] = values.getOrDefault(field, field.get(old));
    }
    Constructor<?> canonical =
        type.getDeclaredConstructor(
            Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
    canonical.setAccessible(true);
    return canonical.newInstance(arguments);
  }

  private static Object withEntries(
      Map<@Nullable Object, @Nullable Object> old, List<@Nullable Object> parts) {
    if (Changeable.is(old)) {
      old.clear();
      return filled(old, parts);
    }
    if (old instanceof SortedMap<@Nullable Object, @Nullable Object> sorted) {
      return Collections.unmodifiableNavigableMap(
          filled(new TreeMap<@Nullable Object, @Nullable Object>(sorted.comparator()), parts));
    }
    return Collections.unmodifiableMap(filled(new LinkedHashMap<>(), parts));
  }

  private static <M extends Map<@Nullable Object, @Nullable Object>> M filled(
      M map, List<@Nullable Object> parts) {
    for (int i = 0; i < parts.size(); i += 2) {
      map.put(parts.get(i), parts.get(i + 1));
    }
    return map;
  }

  private static Object withItems(Collection<@Nullable Object> old, List<@Nullable Object> parts) {
    if (Changeable.is(old)) {
      if (old instanceof List<@Nullable Object> list) {
        var next = parts.iterator();
        list.replaceAll(item -> next.next());
      } else {
        old.clear();
        old.addAll(parts);
      }
      return old;
    }
    if (old instanceof SortedSet<@Nullable Object> sorted) {
      var items = new TreeSet<@Nullable Object>(sorted.comparator());
      items.addAll(parts);
      return Collections.unmodifiableNavigableSet(items);
    }
    return old instanceof Set
        ? Collections.unmodifiableSet(new LinkedHashSet<>(parts))
        : Collections.unmodifiableList(parts);
  }

  private static Object ofScala(Object owner, List<@Nullable Object> parts) {
    if (owner instanceof scala.Option) {
      return scala.Option.apply(parts.get(0));
    }
    if (owner instanceof scala.collection.Map<?, ?> map) {
      return map.mapFactory()
          .from(CollectionConverters.asScala(filled(new LinkedHashMap<>(), parts)));
    }
    return ((scala.collection.Iterable<?>) owner)
        .iterableFactory()
        .from(CollectionConverters.asScala(parts));
  }
}
