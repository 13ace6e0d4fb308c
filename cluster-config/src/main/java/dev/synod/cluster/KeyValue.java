package dev.synod.cluster;

import dev.synod.internal.builtin.keyvalue.StoreCommand;
import dev.synod.internal.builtin.keyvalue.Watch;
import dev.synod.machine.EventsExpiredException;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.javadsl.Source;

/**
 * A durable, linearizable map from text to values, from {@link Synod#keyValue}. It is safe to share
 * between threads.
 *
 * <p>Each change of a key gets a <em>revision</em>, which is larger than all before it in this
 * store. A key is 1 to 1,024 bytes of UTF-8. A value needs a Pekko serializer on the nodes that put
 * or read it, and none on the voters.
 *
 * <p>Every call completes by its timeout, and takes effect at most once. After a {@link
 * NotAppliedException} it never will: a bad key or value fails in that way too. After an {@link
 * OutcomeUnknownException} it may.
 *
 * @param <V> the values
 */
public final class KeyValue<V> {
  /**
   * A key with its value.
   *
   * @param revision of the put that gave the key this value
   * @param expiresAt by the time that the voters agree on
   */
  public record Entry<V>(String key, V value, long revision, Optional<Instant> expiresAt) {}

  /**
   * What a watch tells.
   *
   * @param value empty if the key was deleted or has expired
   * @param consistent whether all changes so far add up to a state that the store was in. It is
   *     false for all but the last of the present values, and of the changes of one transaction.
   */
  public record Change<V>(String key, Optional<V> value, long revision, boolean consistent) {}

  /**
   * Some entries, in the order of {@link String#compareTo}.
   *
   * @param next present if there are more: pass it to {@code list} as {@code after}
   * @param revision the store's latest when this page was read
   */
  public record Page<V>(List<Entry<V>> entries, Optional<String> next, long revision) {}

  /** An entry counts with its key, its serialized value, and 256 bytes more. */
  public record Size(long keys, long bytes, long limit) {}

  private static final Duration LONGEST_TIME_TO_LIVE = Duration.ofDays(3650);

  private final StoreCalls<V> calls;

  /** In milliseconds, or 0 for none. */
  private final long timeToLive;

  KeyValue(StoreCalls<V> calls, long timeToLive) {
    this.calls = calls;
    this.timeToLive = timeToLive;
  }

  /** Sees every change that completed before this call. */
  public CompletionStage<Optional<Entry<V>>> get(String key, Duration timeout) {
    return calls.get(key, timeout);
  }

  /** Gives the key this value, and completes with the revision of that change. */
  public CompletionStage<Long> put(String key, V value, Duration timeout) {
    return calls.write(
        () -> new StoreCommand.Write(List.of(), List.of(calls.put(key, value, timeToLive))),
        null,
        timeout,
        written -> written.revisions().get(0));
  }

  /** Completes with the new revision, or with empty if the key has a value already. */
  public CompletionStage<OptionalLong> putIfAbsent(String key, V value, Duration timeout) {
    return compareAndSet(key, 0, value, timeout);
  }

  /**
   * Puts the value if the key is still at the expected revision, where 0 stands for an absent key.
   * It completes with the new revision, or with empty if the key is at another.
   */
  public CompletionStage<OptionalLong> compareAndSet(
      String key, long expectedRevision, V value, Duration timeout) {
    return calls.write(
        () ->
            new StoreCommand.Write(
                List.of(calls.condition(key, expectedRevision)),
                List.of(calls.put(key, value, timeToLive))),
        null,
        timeout,
        written ->
            written.applied() ? OptionalLong.of(written.revisions().get(1)) : OptionalLong.empty());
  }

  /** Completes with whether the key had a value. */
  public CompletionStage<Boolean> delete(String key, Duration timeout) {
    return calls.write(
        () -> new StoreCommand.Write(List.of(), List.of(calls.delete(key))),
        null,
        timeout,
        written -> written.changes() > 0);
  }

  /** Begins an atomic change of several keys. */
  public KeyValueTransaction<V> transaction() {
    return new KeyValueTransaction<>(calls, timeToLive);
  }

  /**
   * The same store, where every put gives its key this time to live. A later put replaces that
   * time, and one without a time to live makes the key permanent.
   *
   * @throws IllegalArgumentException unless it is above zero and at most ten years
   */
  public KeyValue<V> withTimeToLive(Duration timeToLive) {
    return new KeyValue<>(calls, millisToLive(timeToLive));
  }

  static long millisToLive(Duration timeToLive) {
    if (timeToLive.isNegative()
        || timeToLive.isZero()
        || timeToLive.compareTo(LONGEST_TIME_TO_LIVE) > 0) {
      throw new IllegalArgumentException(
          "A time to live must be above zero and at most %d days, not %s"
              .formatted(LONGEST_TIME_TO_LIVE.toDays(), timeToLive));
    }
    return timeToLive.plusNanos(999_999).toMillis();
  }

  /** The first page of the keys that begin with the prefix, which may be empty. */
  public CompletionStage<Page<V>> list(String prefix, int limit, Duration timeout) {
    return list(prefix, "", limit, timeout);
  }

  /**
   * The page that follows the key {@code after}. It ends at {@code limit} entries or at about 512
   * KiB. Each page is read at a moment of its own; {@link #watch(String)} gives all at one.
   */
  public CompletionStage<Page<V>> list(String prefix, String after, int limit, Duration timeout) {
    return calls.list(prefix, after, limit, timeout);
  }

  /**
   * The values that the keys with this prefix have as the stream starts, and then every change of
   * them, once each. Revisions grow from each element to the next. It outlasts elections and
   * restarts of voters, and fails with {@link EventsExpiredException} if it falls too far behind.
   */
  public Source<Change<V>, NotUsed> watch(String prefix) {
    return calls.watch(prefix, Watch::fromPresent);
  }

  /**
   * Every change of the keys with this prefix after that revision, which may be that of any element
   * of an earlier watch. It fails with {@link EventsExpiredException} if they are no longer kept.
   * Of the changes that were made before the stream starts, only the last is marked consistent.
   */
  public Source<Change<V>, NotUsed> watch(String prefix, long afterRevision) {
    return calls.watch(prefix, watch -> watch.after(afterRevision));
  }

  /**
   * Tells this store from every other that has had its name in this cluster. Keep it with a stored
   * revision, since a store that is created after a deletion uses the same revisions again.
   */
  public CompletionStage<Long> generation(Duration timeout) {
    return calls.generation(timeout);
  }

  public CompletionStage<Size> size(Duration timeout) {
    return calls.size(timeout);
  }

  /**
   * Sets the size beyond which this store refuses to grow, which at first is 512 MiB. Every voter's
   * heap must hold the store.
   */
  public CompletionStage<Done> limitSize(long bytes, Duration timeout) {
    return calls.limitSize(bytes, timeout);
  }
}
