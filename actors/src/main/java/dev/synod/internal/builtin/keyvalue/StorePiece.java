package dev.synod.internal.builtin.keyvalue;

import dev.synod.internal.Encoded;
import java.util.List;

/** A piece of a store's snapshot. */
public sealed interface StorePiece extends Encoded {
  record Header(long sizeLimit, long heldFrom, long heldThrough) implements StorePiece {}

  record Items(List<Item> items) implements StorePiece {}

  /** An item that the change at revision {@code at} replaced or deleted. */
  record Replaced(Item item, long at) implements StorePiece {}
}
