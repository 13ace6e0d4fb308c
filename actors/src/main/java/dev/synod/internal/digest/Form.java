package dev.synod.internal.digest;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** What counts in the instances of a class. {@link Forms} chooses one for each class. */
sealed interface Form {
  /**
   * A value without parts. Two of one kind are the same if their bits are. Zero bits are blank.
   *
   * @param exactSalt tells kinds apart, and {@code contentSalt} does so without a class's name
   */
  record Leaf(String kind, long exactSalt, long contentSalt, ToLongFunction<Object> bits)
      implements Form {
    Hash hash(Object value) {
      long word = bits.applyAsLong(value);
      return new Hash(Mixing.pair(exactSalt, word), Mixing.pair(contentSalt, word), word == 0);
    }
  }

  /** A value with parts. */
  sealed interface Composite extends Form {
    Iterator<? extends @Nullable Object> parts(Object value);
  }

  /** Stands for what it holds, as an {@code Optional} does. */
  record Wrapper(String kind, Function<Object, @Nullable Object> inside) implements Composite {
    @Override
    public Iterator<? extends @Nullable Object> parts(Object value) {
      return Collections.<@Nullable Object>singleton(inside.apply(value)).iterator();
    }
  }

  record Items(boolean ordered, Function<Object, Iterator<?>> items) implements Composite {
    @Override
    public Iterator<? extends @Nullable Object> parts(Object value) {
      return items.apply(value);
    }
  }

  /** A map. Its parts are a key, its value, the next key and so on. */
  record Entries(Function<Object, Iterator<? extends Map.Entry<?, ?>>> entries)
      implements Composite {
    @Override
    public Iterator<? extends @Nullable Object> parts(Object value) {
      Iterator<? extends Map.Entry<?, ?>> all = entries.apply(value);
      return new Iterator<@Nullable Object>() {
        private Map.@Nullable Entry<?, ?> begun;

        @Override
        public boolean hasNext() {
          return begun != null || all.hasNext();
        }

        @Override
        public @Nullable Object next() {
          Map.Entry<?, ?> entry = begun;
          if (entry != null) {
            begun = null;
            return entry.getValue();
          }
          begun = all.next();
          return begun.getKey();
        }
      };
    }
  }

  /**
   * A record, or any other class that is made of its fields.
   *
   * @param ownEquals whether it has an {@code equals} that may leave fields out
   * @param writesItself whether it tells Jackson to write something other than its fields
   * @param mutable whether a field that is stored is not final
   */
  record Fields(
      long salt,
      List<Property> properties,
      boolean ownEquals,
      boolean writesItself,
      boolean mutable)
      implements Composite {
    static Fields named(String name, Property... properties) {
      return new Fields(Mixing.text(name), List.of(properties), false, false, false);
    }

    boolean judgesItself(boolean ownSerializer) {
      return ownEquals && (ownSerializer || writesItself);
    }

    @Override
    public Iterator<? extends @Nullable Object> parts(Object value) {
      return new Iterator<@Nullable Object>() {
        private int index;

        @Override
        public boolean hasNext() {
          return index < properties.size();
        }

        @Override
        public @Nullable Object next() {
          return properties.get(index++).getter().apply(value);
        }
      };
    }
  }

  /**
   * One field of a class.
   *
   * @param unused the exact hash of an instance of the declared class with only blank fields
   * @param storedName a hash of the name under which it is serialized
   * @param field absent if only a method gives the value
   */
  record Property(
      String name,
      long salt,
      long unused,
      Function<Object, @Nullable Object> getter,
      long storedName,
      @Nullable Field field) {
    static Property of(String name, Class<?> declared, Function<Object, @Nullable Object> getter) {
      long unused = Mixing.pair(Mixing.text(declared.getSimpleName()), 0);
      return new Property(name, Mixing.text(name), unused, getter, Mixing.text(name), null);
    }

    Property in(Field holder, String storedAs) {
      return new Property(name, salt, unused, getter, Mixing.text(storedAs), holder);
    }
  }
}
