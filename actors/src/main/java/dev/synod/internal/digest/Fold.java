package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Composite;
import dev.synod.internal.digest.Form.Entries;
import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Items;
import dev.synod.internal.digest.Form.Property;

/** Makes the hash of one value from those of its parts. Where order does not count, it sums. */
final class Fold {
  private static final long LIST = Mixing.text("list");
  private static final long SET = Mixing.text("set");
  private static final long MAP = Mixing.text("map");

  private final Composite form;
  private int count;
  private long exact;
  private long content;
  private Hash previous = Hash.NULL;

  Fold(Composite form) {
    this.form = form;
  }

  void add(Hash part) {
    if (form instanceof Fields fields) {
      addField(fields.properties().get(count), part);
    } else if (form instanceof Items items && items.ordered()) {
      exact = Mixing.step(exact, part.exact());
      content = Mixing.step(content, part.content());
    } else if (form instanceof Items) {
      exact += Mixing.pair(SET, part.exact());
      content += Mixing.pair(SET, part.content());
    } else if (form instanceof Entries && count % 2 != 0) {
      exact += Mixing.pair(previous.exact(), part.exact());
      content += Mixing.pair(previous.content(), part.content());
    }
    previous = part;
    count++;
  }

  private void addField(Property property, Hash value) {
    if (!value.blank() && value.exact() != property.unused()) {
      exact += Mixing.pair(property.salt(), value.exact());
      // Without its position, so that fields may be added and moved.
      content += Mixing.spread(value.content());
    }
  }

  Hash finish() {
    if (form instanceof Fields fields) {
      return new Hash(Mixing.pair(fields.salt(), exact), Mixing.spread(content), false);
    }
    if (form instanceof Items items) {
      return collection(items.ordered() ? LIST : SET);
    }
    return form instanceof Entries ? collection(MAP) : previous;
  }

  private Hash collection(long kind) {
    long salt = kind + count;
    return new Hash(Mixing.pair(salt, exact), Mixing.pair(salt, content), count == 0);
  }
}
