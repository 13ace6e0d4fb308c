package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Property;
import dev.synod.internal.digest.Form.Wrapper;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The forms of protobuf's classes, however they are shaded. A message's Java fields will not do:
 * they hold memoized sizes, and a string stays bytes until someone asks for it.
 */
final class Protobuf {
  private static final String PACKAGE = ".*protobuf.*\\.";

  private Protobuf() {}

  static Optional<Form> formOf(Class<?> type) {
    return Classes.ancestor(type, PACKAGE + "MessageOrBuilder")
        .map(api -> message(type, fieldsByNumber(api)))
        .or(
            () ->
                Classes.ancestor(type, PACKAGE + "MessageLite")
                    .map(api -> message(type, Classes.getter(api, "toByteArray"))))
        .or(() -> wrapper(type, "ByteString", "asReadOnlyByteBuffer"))
        .or(() -> wrapper(type, "Descriptors\\$EnumValueDescriptor", "getNumber"));
  }

  private static Form message(Class<?> type, Function<Object, @Nullable Object> fields) {
    return Fields.named(type.getSimpleName(), Property.of("fields", Object.class, fields));
  }

  private static Optional<Form> wrapper(Class<?> type, String name, String getter) {
    return Classes.ancestor(type, PACKAGE + name)
        .map(api -> new Wrapper(api.getSimpleName(), Classes.getter(api, getter)));
  }

  private static Function<Object, @Nullable Object> fieldsByNumber(Class<?> api) {
    Class<?> descriptor = sibling(api, "Descriptors$FieldDescriptor");
    var allFields = Classes.getter(api, "getAllFields");
    var number = Classes.getter(descriptor, "getNumber");
    var isMap = Classes.getter(descriptor, "isMapField");
    return message -> {
      Map<@Nullable Object, Object> fields = new HashMap<>();
      ((Map<?, ?>) Objects.requireNonNull(allFields.apply(message)))
          .forEach(
              (field, value) ->
                  fields.put(
                      number.apply(field),
                      Objects.equals(isMap.apply(field), true)
                          ? new AnyOrder((Collection<?>) value)
                          : value));
      return fields;
    };
  }

  private static Class<?> sibling(Class<?> api, String name) {
    try {
      return Class.forName(api.getPackageName() + "." + name, false, api.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }
}
