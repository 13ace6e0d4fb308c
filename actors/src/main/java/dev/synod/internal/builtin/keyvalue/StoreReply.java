package dev.synod.internal.builtin.keyvalue;

import dev.synod.internal.Encoded;
import java.util.List;

/** What a store answers. */
public sealed interface StoreReply extends Encoded {
  /**
   * The outcome of a write.
   *
   * @param changes how many keys were put, or deleted and not absent already
   * @param revisions of the keys of the conditions and then of the updates, after the write
   * @param hashOfKeys shows a reply that was kept under a request id to be another write's
   */
  record Written(boolean applied, int changes, List<Long> revisions, int hashOfKeys)
      implements StoreReply {}

  record Full(long needed, long limit) implements StoreReply {}

  record Page(List<Item> items, boolean more) implements StoreReply {}

  /** The next page begins after {@code through}. The last one reaches the held revision. */
  record HeldPage(List<Item> items, long through) implements StoreReply {}

  record Held(long revision) implements StoreReply {}

  /** The store's contents are no longer known for any revision before this one. */
  record Forgotten(long before) implements StoreReply {}

  record Size(long keys, long bytes, long limit) implements StoreReply {}
}
