package dev.synod.internal.builtin.keyvalue;

import dev.synod.internal.Encoded;
import org.apache.pekko.util.ByteString;

/** A piece of a store's snapshot. */
public sealed interface StorePiece extends Encoded {
  record Header(long sizeLimit, long heldFrom, long heldThrough) implements StorePiece {}

  /** Each as a {@link PackedItem}, one after another. */
  record Items(ByteString packed) implements StorePiece {}

  /** An item that the change at revision {@code at} replaced or deleted. */
  record Replaced(ByteString packed, long at) implements StorePiece {}
}
