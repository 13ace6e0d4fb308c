package dev.synod.internal.digest;

import com.fasterxml.jackson.annotation.JacksonInject;
import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIgnoreType;
import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Property;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the fields of a class that are meant to be stored, as opposed to caches and plumbing. */
final class StoredFields {
  /** What compilers and generators add for lazy values, and for the enclosing instance. */
  private static final String GENERATED =
      "bitmap\\$.*|.*\\$lzy.*|.*\\$delegate|\\$outer|_*memoized.*";

  private static final String HASH_CODE = "(?i)_*(cached)?_?hash_?(code)?(cache)?";

  private final Class<?> type;
  private final List<Class<?>> lineage;
  private final List<Method> methods;

  private StoredFields(Class<?> type) {
    this.type = type;
    lineage = Classes.lineage(type).filter(ancestor -> !Classes.isJdk(ancestor)).toList();
    methods =
        lineage.stream()
            .flatMap(ancestor -> Arrays.stream(ancestor.getDeclaredMethods()))
            .filter(method -> !Modifier.isStatic(method.getModifiers()) && !method.isBridge())
            .toList();
  }

  static Form formOf(Class<?> type) {
    return Classes.isJdk(type) || type.isSynthetic()
        ? Leaves.OPAQUE
        : new StoredFields(type).form();
  }

  private Form form() {
    List<Field> fields =
        lineage.stream()
            .flatMap(ancestor -> Arrays.stream(ancestor.getDeclaredFields()))
            .filter(this::isStored)
            .toList();
    if (!fields.stream().allMatch(Field::trySetAccessible)) {
      return Leaves.OPAQUE;
    }
    // Records and case classes compare all of their fields, so their equals has nothing to add.
    boolean ownEquals =
        !type.isRecord()
            && !scala.Product.class.isAssignableFrom(type)
            && Classes.overridesEquals(type);
    List<Property> properties =
        jsonValue(fields)
            .map(List::of)
            .orElseGet(() -> fields.stream().map(StoredFields::property).toList());
    boolean writesItself =
        inherited(JsonSerialize.class).findAny().isPresent()
            || inherited(JsonAutoDetect.class).findAny().isPresent();
    boolean mutable = fields.stream().anyMatch(field -> !Modifier.isFinal(field.getModifiers()));
    return new Fields(
        Mixing.text(type.getSimpleName()), properties, ownEquals, writesItself, mutable);
  }

  /** The one value that Jackson writes in place of an instance. */
  private Optional<Property> jsonValue(List<Field> fields) {
    return fields.stream()
        .filter(StoredFields::isJsonValue)
        .map(StoredFields::property)
        .findFirst()
        .or(
            () ->
                methods.stream()
                    .filter(method -> isJsonValue(method) && method.trySetAccessible())
                    .map(method -> Property.of("value", Object.class, Classes.getter(method)))
                    .findFirst());
  }

  private static boolean isJsonValue(AnnotatedElement member) {
    JsonValue annotation = member.getAnnotation(JsonValue.class);
    return annotation != null && annotation.value();
  }

  private boolean isStored(Field field) {
    int modifiers = field.getModifiers();
    return !Modifier.isStatic(modifiers)
        && !Modifier.isTransient(modifiers)
        && !field.isSynthetic()
        && (type.isRecord() || !isMemo(field))
        && !isIgnoredByJackson(field);
  }

  private boolean isMemo(Field field) {
    String name = field.getName();
    return name.matches(GENERATED)
        || hasMethod(name + "$lzycompute")
        || (field.getType() == int.class && name.matches(HASH_CODE) && hasMethod("hashCode"));
  }

  private boolean hasMethod(String name) {
    return methods.stream().anyMatch(method -> method.getName().equals(name));
  }

  private boolean isIgnoredByJackson(Field field) {
    JsonProperty explicit = field.getAnnotation(JsonProperty.class);
    String name = storedName(field);
    JsonIgnoreType ignoredType = field.getType().getAnnotation(JsonIgnoreType.class);
    return isIgnored(field)
        || (explicit == null && accessorsOf(field).anyMatch(StoredFields::isIgnored))
        || (ignoredType != null && ignoredType.value())
        || inherited(JsonIgnoreProperties.class)
            .anyMatch(ignored -> List.of(ignored.value()).contains(name))
        || inherited(JsonIncludeProperties.class)
            .anyMatch(included -> !List.of(included.value()).contains(name));
  }

  private static String storedName(Field field) {
    JsonProperty explicit = field.getAnnotation(JsonProperty.class);
    return explicit == null || explicit.value().isEmpty() ? field.getName() : explicit.value();
  }

  private Stream<Method> accessorsOf(Field field) {
    return methods.stream()
        .filter(
            method ->
                Stream.of("", "get", "is", "set")
                    .anyMatch(
                        prefix -> method.getName().equalsIgnoreCase(prefix + field.getName())));
  }

  private static boolean isIgnored(AnnotatedElement member) {
    JsonIgnore ignore = member.getAnnotation(JsonIgnore.class);
    return (ignore != null && ignore.value())
        || member.isAnnotationPresent(JsonBackReference.class)
        || member.isAnnotationPresent(JacksonInject.class);
  }

  private <A extends Annotation> Stream<A> inherited(Class<A> annotation) {
    return lineage.stream()
        .map(ancestor -> ancestor.getDeclaredAnnotation(annotation))
        .filter(Objects::nonNull);
  }

  private static Property property(Field field) {
    boolean promisesNoOrder =
        field.getType() == Collection.class || field.getType() == Iterable.class;
    Function<Object, @Nullable Object> getter =
        owner -> {
          try {
            Object value = field.get(owner);
            return promisesNoOrder && value instanceof Collection<?> items
                ? new AnyOrder(items)
                : value;
          } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
          }
        };
    return Property.of(field.getName(), field.getType(), getter).in(field, storedName(field));
  }
}
