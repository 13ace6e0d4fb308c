package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Leaf;
import dev.synod.internal.digest.Form.Wrapper;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.AbstractMap;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.random.RandomGenerator;

/** Tells the objects that can be changed in place, so that it matters who else holds them. */
final class Changeable {
  private static final List<Class<?>> LEAVES =
      List.of(
          Appendable.class,
          ByteBuffer.class,
          BitSet.class,
          Date.class,
          Calendar.class,
          RandomGenerator.class);

  /** No interface marks a collection as immutable, but the libraries' names do. */
  private static final String FROZEN =
      "java\\.util\\.Collections\\$(Empty|Singleton|Copies|Unmodifiable).*"
          + "|.*(Immutable|\\.immutable\\.|\\.pcollections\\.).*";

  private static final ClassValue<Boolean> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          Form form = Forms.ofClass(type);
          if (form instanceof Leaf) {
            return LEAVES.stream().anyMatch(leaf -> leaf.isAssignableFrom(type));
          }
          if (form instanceof Fields fields) {
            return fields.mutable() || type == AbstractMap.SimpleEntry.class;
          }
          return form instanceof Wrapper wrapper
              ? wrapper.kind().equals(Forms.ATOMIC)
              : !type.getName().matches(FROZEN);
        }
      };

  private static final ClassValue<Boolean> IS_MESSAGE =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return Protobuf.formOf(type).isPresent();
        }
      };

  private Changeable() {}

  /** A protobuf message cannot change, though its parts are shown in modifiable copies. */
  static boolean isNeverWithin(Object value) {
    return value instanceof String || IS_MESSAGE.get(value.getClass());
  }

  static boolean is(Object value) {
    Class<?> type = value.getClass();
    return type.isArray() ? Array.getLength(value) > 0 : BY_CLASS.get(type);
  }
}
