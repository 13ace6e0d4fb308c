package dev.synod.cluster;

import dev.synod.internal.builtin.keyvalue.Item;
import dev.synod.internal.builtin.keyvalue.KeyValueMachine;
import dev.synod.internal.builtin.keyvalue.Keys;
import dev.synod.internal.builtin.keyvalue.Replies;
import dev.synod.internal.builtin.keyvalue.StoreCommand;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Condition;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Update;
import dev.synod.internal.builtin.keyvalue.StoreReply;
import dev.synod.internal.builtin.keyvalue.StoredValue;
import dev.synod.internal.builtin.keyvalue.Watch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.RequestId;
import java.lang.invoke.MethodType;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pekko.Done;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.javadsl.Source;
import org.jspecify.annotations.Nullable;

/** Checks the keys and serializes the values of a store's calls, and reads their replies. */
final class StoreCalls<V> {
  private static final int PAGE_BYTES = 512 << 10;

  /** With its key, a value must fit one event, however large commands may be. */
  private static final int MAX_VALUE_BYTES = 1_000_000;

  private final String name;
  private final Class<V> type;
  private final MachineRef<StoreCommand, StoreReply> store;
  private final Codec codec;

  @SuppressWarnings("unchecked") // The type of long.class is Class<Long> too.
  StoreCalls(String name, Class<V> type, MachineRef<StoreCommand, StoreReply> store, Codec codec) {
    this.name = name;
    this.type = (Class<V>) MethodType.methodType(type).wrap().returnType();
    this.store = store;
    this.codec = codec;
  }

  Condition condition(String key, long revision) {
    if (revision < 0) {
      throw new NotAppliedException("A revision is 0 or more, not " + revision);
    }
    return new Condition(checked(key), revision);
  }

  Update put(String key, V value, long timeToLive) {
    return new Update(checked(key), Optional.of(serialize(value)), timeToLive);
  }

  Update delete(String key) {
    return new Update(checked(key), Optional.empty(), 0);
  }

  <T> CompletionStage<T> write(
      Supplier<StoreCommand.Write> write,
      @Nullable RequestId id,
      Duration timeout,
      Function<StoreReply.Written, T> result) {
    return call(
        () -> id == null ? store.ask(write.get(), timeout) : store.ask(id, write.get(), timeout),
        reply -> {
          if (reply instanceof StoreReply.Full full) {
            throw new NotAppliedException(
                "The store \"%s\" would take %d bytes, over its limit of %d. Delete keys, or call limitSize."
                    .formatted(name, full.needed(), full.limit()));
          }
          return result.apply((StoreReply.Written) reply);
        });
  }

  CompletionStage<Optional<KeyValue.Entry<V>>> get(String key, Duration timeout) {
    return call(
        () -> store.query(new StoreCommand.Get(checked(key)), timeout),
        reply -> {
          List<Item> found = ((StoreReply.Page) reply).items();
          return found.isEmpty() ? Optional.empty() : Optional.of(entry(found.get(0)));
        });
  }

  CompletionStage<KeyValue.Page<V>> list(String prefix, String after, int limit, Duration timeout) {
    return call(
        () -> {
          refuse(Keys.problemWithPrefix(prefix));
          if (limit < 1) {
            throw new NotAppliedException("A page's limit is 1 or more, not " + limit);
          }
          String from = after.isEmpty() ? after : checked(after);
          return store.queryAtOffset(
              new StoreCommand.ReadKeys(prefix, from, limit, PAGE_BYTES), timeout);
        },
        answer -> {
          var page = (StoreReply.Page) answer.reply();
          List<Item> items = page.items();
          return new KeyValue.Page<>(
              items.stream().map(this::entry).toList(),
              page.more() ? Optional.of(items.get(items.size() - 1).key()) : Optional.empty(),
              answer.offset());
        });
  }

  Source<KeyValue.Change<V>, NotUsed> watch(
      String prefix, Function<Watch, Source<Watch.Seen, NotUsed>> start) {
    Optional<String> problem = Keys.problemWithPrefix(prefix);
    if (problem.isPresent()) {
      return Source.failed(new NotAppliedException(problem.get()));
    }
    return start
        .apply(new Watch(KeyValueMachine.NAME_PREFIX + name, store, prefix, PAGE_BYTES))
        .map(
            seen ->
                new KeyValue.Change<>(
                    seen.key(),
                    seen.value().map(value -> deserialize(seen.key(), value)),
                    seen.revision(),
                    seen.consistent()));
  }

  CompletionStage<Long> generation(Duration timeout) {
    return store.generation(timeout);
  }

  CompletionStage<KeyValue.Size> size(Duration timeout) {
    return Replies.map(
        store.query(new StoreCommand.Measure(), timeout),
        reply -> {
          var size = (StoreReply.Size) reply;
          return new KeyValue.Size(size.keys(), size.bytes(), size.limit());
        });
  }

  CompletionStage<Done> limitSize(long bytes, Duration timeout) {
    if (bytes < 0) {
      return CompletableFuture.failedFuture(
          new NotAppliedException("A store's limit is 0 bytes or more, not " + bytes));
    }
    return Replies.map(store.ask(new StoreCommand.LimitSize(bytes), timeout), reply -> Done.done());
  }

  private static <A, B> CompletionStage<B> call(
      Supplier<CompletionStage<A>> start, Function<A, B> convert) {
    try {
      return Replies.map(start.get(), convert);
    } catch (NotAppliedException refused) {
      return CompletableFuture.failedFuture(refused);
    }
  }

  private static String checked(String key) {
    refuse(Keys.problemWithKey(Objects.requireNonNull(key, "key")));
    return key;
  }

  private static void refuse(Optional<String> problem) {
    if (problem.isPresent()) {
      throw new NotAppliedException(problem.get());
    }
  }

  private StoredValue serialize(V value) {
    if (!type.isInstance(Objects.requireNonNull(value, "value"))) {
      throw new NotAppliedException(
          "The store \"%s\" takes a %s, not a %s"
              .formatted(name, type.getTypeName(), value.getClass().getTypeName()));
    }
    Payload payload;
    try {
      payload = codec.encodeReadable(value);
    } catch (Codec.Failure e) {
      throw new NotAppliedException(String.valueOf(e.getMessage()), e);
    }
    var stored = new StoredValue(payload.serializer(), payload.manifest(), payload.bytes());
    if (stored.size() > MAX_VALUE_BYTES) {
      throw new NotAppliedException(
          "The value takes %d bytes. It must fit synod.max-command-size, and never takes over %d."
              .formatted(stored.size(), MAX_VALUE_BYTES));
    }
    return stored;
  }

  private KeyValue.Entry<V> entry(Item item) {
    return new KeyValue.Entry<>(
        item.key(),
        deserialize(item.key(), item.value()),
        item.revision(),
        item.expiresAt() == Item.NEVER
            ? Optional.empty()
            : Optional.of(Instant.ofEpochMilli(item.expiresAt())));
  }

  private V deserialize(String key, StoredValue stored) {
    Object value;
    try {
      value = codec.decode(new Payload(stored.serializer(), stored.manifest(), stored.bytes()));
    } catch (Codec.Failure e) {
      throw new NotAppliedException(
          "This node cannot read \"%s\" in the store \"%s\". %s"
              .formatted(key, name, e.getMessage()),
          e);
    }
    if (!type.isInstance(value)) {
      throw new NotAppliedException(
          "\"%s\" in the store \"%s\" holds a %s, not a %s"
              .formatted(key, name, value.getClass().getTypeName(), type.getTypeName()));
    }
    return type.cast(value);
  }
}
