package dev.synod.cluster;

import dev.synod.internal.builtin.keyvalue.StoreCommand;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Condition;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Update;
import dev.synod.internal.builtin.keyvalue.StoreReply;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.RequestId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Changes of several keys of a {@link KeyValue} store: all of them if every condition holds, and
 * otherwise none. Of two changes of one key, the later counts. Build it on one thread.
 *
 * @param <V> the values
 */
public final class KeyValueTransaction<V> {
  /**
   * What came of a transaction.
   *
   * @param applied whether all conditions held
   * @param revisions of each key that the transaction names, after it, with 0 for an absent key
   */
  public record Result(boolean applied, Map<String, Long> revisions) {}

  private final StoreCalls<V> calls;
  private final long defaultTimeToLive;

  // Checked and serialized by commit, so that a bad key or value fails that call.
  private final List<Supplier<Condition>> conditions = new ArrayList<>();
  private final Map<String, Supplier<Update>> updates = new LinkedHashMap<>();

  KeyValueTransaction(StoreCalls<V> calls, long defaultTimeToLive) {
    this.calls = calls;
    this.defaultTimeToLive = defaultTimeToLive;
  }

  /** Requires the key to be at this revision, where 0 stands for an absent key. */
  public KeyValueTransaction<V> ifRevision(String key, long revision) {
    conditions.add(() -> calls.condition(key, revision));
    return this;
  }

  public KeyValueTransaction<V> ifAbsent(String key) {
    return ifRevision(key, 0);
  }

  public KeyValueTransaction<V> put(String key, V value) {
    updates.put(key, () -> calls.put(key, value, defaultTimeToLive));
    return this;
  }

  /** Puts a value that expires, as {@link KeyValue#withTimeToLive} does. */
  public KeyValueTransaction<V> put(String key, V value, Duration timeToLive) {
    long millis = KeyValue.millisToLive(timeToLive);
    updates.put(key, () -> calls.put(key, value, millis));
    return this;
  }

  public KeyValueTransaction<V> delete(String key) {
    updates.put(key, () -> calls.delete(key));
    return this;
  }

  /** Applies it at most once. All of it must fit {@code synod.max-command-size}. */
  public CompletionStage<Result> commit(Duration timeout) {
    return send(null, timeout);
  }

  /**
   * Like {@link #commit(Duration)}, but safe to repeat after any failure, from any node: the same
   * transaction under the same id is not applied again, and gets the first result.
   */
  public CompletionStage<Result> commit(RequestId id, Duration timeout) {
    return send(Objects.requireNonNull(id, "id"), timeout);
  }

  private CompletionStage<Result> send(@Nullable RequestId id, Duration timeout) {
    var sent = new AtomicReference<StoreCommand.Write>();
    return calls.write(
        () -> {
          var write =
              new StoreCommand.Write(
                  conditions.stream().map(Supplier::get).toList(),
                  updates.values().stream().map(Supplier::get).toList());
          sent.set(write);
          return write;
        },
        id,
        timeout,
        written -> result(Objects.requireNonNull(sent.get()), written));
  }

  private static Result result(StoreCommand.Write write, StoreReply.Written written) {
    var keys = new ArrayList<String>();
    write.conditions().forEach(condition -> keys.add(condition.key()));
    write.updates().forEach(update -> keys.add(update.key()));
    if (keys.size() != written.revisions().size() || write.hashOfKeys() != written.hashOfKeys()) {
      throw new NotAppliedException("The request id was used for another transaction");
    }
    var revisions = new LinkedHashMap<String, Long>();
    for (int index = 0; index < keys.size(); index++) {
      revisions.put(keys.get(index), written.revisions().get(index));
    }
    return new Result(written.applied(), Collections.unmodifiableMap(revisions));
  }
}
