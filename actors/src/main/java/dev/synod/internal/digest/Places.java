package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import dev.synod.internal.digest.Form.Entries;
import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Items;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the parts of one object, and gives each a place: a hash of the way to it that is the
 * same in an equal state, in whatever order its JVM iterates. Places are stored.
 */
final class Places {
  private static final long SHARED = Mixing.text("shared");

  final Object owner;

  private final Composite form;
  private final long base;
  private final Iterator<? extends @Nullable Object> parts;
  private @Nullable Map<Long, Integer> alike;
  private int index = -1;
  private @Nullable Object part;
  private @Nullable Object key;

  /** {@code held} is the owner as its own holder gave it, which may be an {@link AnyOrder}. */
  Places(Object held, long base) {
    owner = held instanceof AnyOrder any ? any.items() : held;
    form = (Composite) Forms.of(held);
    this.base = base;
    parts = form.parts(held);
  }

  /** A walk may come to a shared object by any of its places, so the ways within start afresh. */
  static long within(int group) {
    return Mixing.pair(SHARED, group);
  }

  boolean advance() {
    if (!parts.hasNext()) {
      return false;
    }
    part = parts.next();
    key = ++index % 2 == 0 ? part : key;
    return true;
  }

  /** Of the present part, among those of {@link Composite#parts}. */
  int index() {
    return index;
  }

  @Nullable Object part() {
    return part;
  }

  /** To be asked at most once for each part. */
  long place() {
    if (form instanceof Fields fields) {
      return Mixing.pair(base, fields.properties().get(index).storedName());
    }
    if (form instanceof Entries) {
      return Mixing.pair(base, numbered(new TreeWalk(key).hash().content() + index % 2));
    }
    boolean unordered = form instanceof Items items && !items.ordered();
    return Mixing.pair(base, unordered ? numbered(new TreeWalk(part).hash().content()) : index);
  }

  /** Members of equal content can stand in for each other, so any order tells them apart. */
  private long numbered(long content) {
    if (alike == null) {
      alike = new HashMap<>();
    }
    return Mixing.pair(content, alike.merge(content, 1, Integer::sum));
  }
}
