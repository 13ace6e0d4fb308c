package dev.synod.internal.digest;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reflection on users' classes, and on those of libraries that Synod does not depend on. */
final class Classes {
  private Classes() {}

  /** By its loader and not by what is open, so that a JVM's options change no digest. */
  @SuppressWarnings("ReferenceEquality")
  static boolean isJdk(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader == ClassLoader.getPlatformClassLoader();
  }

  /** The class, its superclasses and all of their interfaces. */
  static Stream<Class<?>> lineage(Class<?> type) {
    Stream<Class<?>> parents =
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
    return Stream.concat(Stream.of(type), parents.flatMap(Classes::lineage)).distinct();
  }

  static Optional<Class<?>> ancestor(Class<?> type, String namePattern) {
    return lineage(type).filter(ancestor -> ancestor.getName().matches(namePattern)).findFirst();
  }

  static boolean overridesEquals(Class<?> type) {
    return method(type, "equals", Object.class).getDeclaringClass() != Object.class;
  }

  static Function<Object, @Nullable Object> getter(Class<?> type, String name) {
    return getter(method(type, name));
  }

  static Function<Object, @Nullable Object> getter(Method method) {
    return target -> {
      try {
        return method.invoke(target);
      } catch (InvocationTargetException e) {
        throw new IllegalStateException(method + " threw " + e.getCause(), e.getCause());
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    };
  }

  private static Method method(Class<?> type, String name, Class<?>... parameters) {
    try {
      return type.getMethod(name, parameters);
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(e);
    }
  }
}
