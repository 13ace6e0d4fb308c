package dev.synod.internal.builtin.keyvalue;

import dev.synod.internal.builtin.keyvalue.HeldValues.Replaced;
import dev.synod.internal.builtin.keyvalue.StoreCommand.ReadHeld;
import dev.synod.internal.builtin.keyvalue.StoreCommand.ReadKeys;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.NavigableMap;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** The state of a {@link KeyValueMachine}, with the ways to read it and to cut it into pieces. */
public final class StoreState {
  private static final long DEFAULT_SIZE_LIMIT = 512L << 20;
  private static final int PIECE_BYTES = 64 << 10;

  /** A page for a rare prefix may come back empty, so that it delays other calls only briefly. */
  private static final int MOST_EXAMINED = 20_000;

  final Contents contents = new Contents();
  final HeldValues held;
  long sizeLimit = DEFAULT_SIZE_LIMIT;

  /** False in the copy that only checks a snapshot. */
  private final transient boolean keepsItems;

  StoreState(long heldBytes, boolean keepsItems) {
    this.keepsItems = keepsItems;
    held = new HeldValues(heldBytes);
  }

  long revisionOf(String key) {
    PackedItem item = contents.get(key);
    return item == null ? 0 : item.revision;
  }

  StoreReply.Page read(ReadKeys query) {
    var items = new ArrayList<Item>();
    long bytes = 0;
    for (PackedItem item : contents.from(query.prefix(), query.after())) {
      if (!item.key.startsWith(query.prefix())) {
        break;
      }
      bytes += item.bytes.length;
      if (!items.isEmpty() && (items.size() >= query.maxItems() || bytes > query.maxBytes())) {
        return new StoreReply.Page(items, true);
      }
      items.add(item.unpack());
    }
    return new StoreReply.Page(items, false);
  }

  /** Merges the items that are unchanged since the held revision with those replaced after it. */
  StoreReply read(ReadHeld query) {
    if (query.held() < held.from()) {
      return new StoreReply.Forgotten(held.from());
    }
    Iterator<PackedItem> unchanged = range(contents.byRevision(), query);
    Iterator<Replaced> replaced = range(held.byRevision(), query);
    PackedItem present = nextOf(unchanged);
    Replaced past = nextOf(replaced);
    var items = new ArrayList<Item>();
    long bytes = 0;
    for (int examined = 1; ; examined++) {
      PackedItem item;
      boolean wasThere = true;
      if (past != null && (present == null || past.item().revision < present.revision)) {
        item = past.item();
        wasThere = past.at() > query.held();
        past = nextOf(replaced);
      } else if (present != null) {
        item = present;
        present = nextOf(unchanged);
      } else {
        return new StoreReply.HeldPage(items, query.held());
      }
      if (wasThere && item.key.startsWith(query.prefix())) {
        bytes += item.bytes.length;
        if (!items.isEmpty() && bytes > query.maxBytes()) {
          return new StoreReply.HeldPage(items, item.revision - 1);
        }
        items.add(item.unpack());
      }
      if (examined == MOST_EXAMINED) {
        return new StoreReply.HeldPage(items, item.revision);
      }
    }
  }

  private static <T> Iterator<T> range(NavigableMap<Long, T> byRevision, ReadHeld query) {
    return byRevision.subMap(query.after(), false, query.held(), true).values().iterator();
  }

  private static <T> @Nullable T nextOf(Iterator<T> values) {
    return values.hasNext() ? values.next() : null;
  }

  Iterator<StorePiece> pieces() {
    Iterator<PackedItem> items = contents.byRevision().values().iterator();
    Stream<StorePiece> header =
        Stream.of(new StorePiece.Header(sizeLimit, held.from(), held.through()));
    Stream<StorePiece> replaced =
        held.oldestFirst().stream()
            .map(
                old ->
                    new StorePiece.Replaced(
                        ByteString.fromArrayUnsafe(old.item().bytes), old.at()));
    Iterator<StorePiece> first = Stream.concat(header, replaced).iterator();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return first.hasNext() || items.hasNext();
      }

      @Override
      public StorePiece next() {
        if (first.hasNext()) {
          return first.next();
        }
        var piece = new ByteArrayOutputStream(2 * PIECE_BYTES);
        do {
          piece.writeBytes(items.next().bytes);
        } while (piece.size() < PIECE_BYTES && items.hasNext());
        return new StorePiece.Items(ByteString.fromArrayUnsafe(piece.toByteArray()));
      }
    };
  }

  void add(StorePiece piece) {
    if (piece instanceof StorePiece.Header header) {
      sizeLimit = header.sizeLimit();
      held.restore(header);
    } else if (piece instanceof StorePiece.Items some) {
      byte[] run = some.packed().toArrayUnsafe();
      if (keepsItems) {
        contents.restore(run);
      } else {
        contents.sumUp(run);
      }
    } else if (piece instanceof StorePiece.Replaced old) {
      var replaced = new Replaced(PackedItem.at(old.packed().toArrayUnsafe(), 0), old.at());
      if (keepsItems) {
        held.keep(replaced);
      } else {
        held.sumUp(replaced);
      }
    }
  }
}
