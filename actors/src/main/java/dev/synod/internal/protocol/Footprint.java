package dev.synod.internal.protocol;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that a reply holds, without serializing it. It looks at a bounded number of
 * objects, and takes the rest of a collection to be like those that it saw.
 */
final class Footprint {
  private static final int OBJECT_BYTES = 24;
  private static final int STACK_TRACE_BYTES = 1536;
  private static final int MAX_VISITS = 512;
  private static final int MAX_ELEMENTS = 32;
  private static final int MAX_DEPTH = 24;
  private static final long MAX_BYTES = 1L << 40;

  /** The objects that lead to a value, the nearest first. */
  private record Path(Object holder, @Nullable Path outer, int depth) {
    @SuppressWarnings("ReferenceEquality")
    boolean contains(Object value) {
      return holder == value || (outer != null && outer.contains(value));
    }
  }

  /**
   * Worked out once for each class, since a test for an interface is slow when it fails.
   *
   * @param fixed whether all objects of the class are small and hold nothing that is the reply's
   */
  private record Layout(boolean container, List<Field> references, boolean fixed) {}

  private static final List<Class<?>> CONTAINERS =
      List.of(
          Collection.class,
          Map.class,
          Object[].class,
          Optional.class,
          Map.Entry.class,
          org.apache.pekko.actor.typed.ActorRef.class);

  /** Their size varies, in fields that cannot be read. */
  private static final List<Class<?>> SIZED =
      List.of(
          String.class,
          StringBuilder.class,
          BigInteger.class,
          BigDecimal.class,
          Buffer.class,
          BitSet.class);

  private static final ClassValue<Layout> LAYOUTS =
      new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
          var fields = new ArrayList<Field>();
          for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
              if (!Modifier.isStatic(field.getModifiers())
                  && !field.getType().isPrimitive()
                  && !field.isSynthetic()
                  && owner.getClassLoader() != null
                  && field.trySetAccessible()) {
                fields.add(field);
              }
            }
          }
          boolean container =
              !type.isRecord() && CONTAINERS.stream().anyMatch(kind -> kind.isAssignableFrom(type));
          boolean fixed =
              !container
                  && fields.isEmpty()
                  && !type.isArray()
                  && SIZED.stream().noneMatch(kind -> kind.isAssignableFrom(type));
          return new Layout(container, fields, fixed);
        }
      };

  private int visits;

  private Footprint() {}

  /** Never throws, though it runs the iterators of users' collections. */
  static long of(Object reply) {
    var footprint = new Footprint();
    try {
      return LAYOUTS.get(reply.getClass()).fixed() ? OBJECT_BYTES : footprint.measure(reply, null);
    } catch (Exception | Error e) {
      return (long) footprint.visits * OBJECT_BYTES;
    }
  }

  static long ofFailure(Throwable failure) {
    long bytes = 0;
    try {
      Throwable next = failure;
      for (int depth = 0; next != null && depth < MAX_DEPTH; depth++, next = next.getCause()) {
        bytes += STACK_TRACE_BYTES + of(next);
        bytes += String.valueOf(next.getMessage()).length();
      }
      return bytes;
    } catch (Throwable e) {
      return bytes;
    }
  }

  private long measure(@Nullable Object value, @Nullable Path path) throws IllegalAccessException {
    if (value == null) {
      return 0;
    }
    long flat = flatBytes(value);
    if (flat >= 0) {
      return OBJECT_BYTES + flat;
    }
    int depth = path == null ? 0 : path.depth();
    if (++visits > MAX_VISITS || depth > MAX_DEPTH || (path != null && path.contains(value))) {
      return OBJECT_BYTES;
    }
    Layout layout = LAYOUTS.get(value.getClass());
    if (layout.fixed()) {
      return OBJECT_BYTES;
    }
    var inner = new Path(value, path, depth + 1);
    long bytes = layout.container() ? contents(value, inner) : fields(value, layout, inner);
    return Math.min(MAX_BYTES, OBJECT_BYTES + bytes);
  }

  /** Negative for a value that refers to others. */
  private static long flatBytes(Object value) {
    if (value instanceof String text) {
      return 16L + text.length();
    } else if (value instanceof byte[] bytes) {
      return bytes.length;
    } else if (value instanceof BigInteger number) {
      return number.bitLength() / 8;
    } else if (value instanceof BigDecimal number) {
      return number.unscaledValue().bitLength() / 8;
    } else if (value instanceof Number || value instanceof Enum || value instanceof ActorRef) {
      return 0;
    } else if (value instanceof ByteString bytes) {
      return bytes.size();
    } else if (value instanceof Buffer buffer) {
      return buffer.capacity();
    } else if (value instanceof BitSet bits) {
      return bits.size() / 8;
    } else if (value instanceof StringBuilder text) {
      return text.capacity();
    }
    Class<?> element = value.getClass().getComponentType();
    if (element != null && element.isPrimitive()) {
      return (element == long.class || element == double.class ? 8L : 4L) * Array.getLength(value);
    }
    return -1;
  }

  private long contents(Object value, Path path) throws IllegalAccessException {
    if (value instanceof Collection<?> all) {
      return elements(all, path);
    } else if (value instanceof Map<?, ?> map) {
      return elements(map.keySet(), path) + elements(map.values(), path);
    } else if (value instanceof Object[] array) {
      return elements(Arrays.asList(array), path);
    } else if (value instanceof Optional<?> optional) {
      return measure(optional.orElse(null), path);
    } else if (value instanceof Map.Entry<?, ?> entry) {
      return measure(entry.getKey(), path) + measure(entry.getValue(), path);
    }
    // What an actor reference leads to is not the reply's.
    return 0;
  }

  private long fields(Object value, Layout layout, Path path) throws IllegalAccessException {
    long bytes = 0;
    for (Field field : layout.references()) {
      bytes += measure(field.get(value), path);
    }
    return bytes;
  }

  private long elements(Collection<?> all, Path path) throws IllegalAccessException {
    long bytes = 0;
    int count = 0;
    for (Object element : all) {
      bytes += Long.BYTES + measure(element, path);
      if (++count == MAX_ELEMENTS || visits > MAX_VISITS) {
        return (long) Math.min(MAX_BYTES, (double) bytes / count * all.size());
      }
    }
    return bytes;
  }
}
