package dev.synod.internal.builtin.keyvalue;

import dev.synod.internal.Encoded;
import java.util.List;
import java.util.Optional;

/** The commands and queries of a store. */
public sealed interface StoreCommand extends Encoded {
  /** The key is at this revision, or absent if that is 0. */
  record Condition(String key, long revision) {}

  /**
   * A put or a delete.
   *
   * @param value empty deletes the key
   * @param timeToLive in milliseconds, or 0 for none
   */
  record Update(String key, Optional<StoredValue> value, long timeToLive) {}

  /** All of the updates if all conditions hold, and otherwise none. No key is updated twice. */
  record Write(List<Condition> conditions, List<Update> updates) implements StoreCommand {
    /** Replies store it, so it may not change. */
    public int hashOfKeys() {
      int hash = conditions.size();
      for (int index = 0; index < conditions.size(); index++) {
        hash = hash * 0x9E3779B1 + conditions.get(index).key().hashCode();
      }
      for (int index = 0; index < updates.size(); index++) {
        hash = hash * 0x9E3779B1 + updates.get(index).key().hashCode();
      }
      return hash;
    }
  }

  /** Keeps the store's present contents readable by {@link ReadHeld} while they change. */
  record Hold() implements StoreCommand {}

  record LimitSize(long bytes) implements StoreCommand {}

  /** A timer: deletes keys whose time has run out. */
  record Expire() implements StoreCommand {}

  /** A timer: drops the held values that were replaced up to this revision. */
  record Forget(long through) implements StoreCommand {}

  record Get(String key) implements StoreCommand {}

  /** A query for a page in the order of keys. It holds at least one item, if there is one. */
  record ReadKeys(String prefix, String after, int maxItems, int maxBytes)
      implements StoreCommand {}

  /** A query for a page of what the store held at a revision, in the order of revisions. */
  record ReadHeld(String prefix, long held, long after, int maxBytes) implements StoreCommand {}

  record Measure() implements StoreCommand {}
}
