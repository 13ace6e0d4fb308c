package dev.synod.app;

import dev.synod.cluster.KeyValue;
import dev.synod.cluster.Synod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.Source;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "keys",
    description = "Get, put, delete, list and watch the keys of a store that holds text.",
    subcommands = {
      KeysCommand.Get.class,
      KeysCommand.Put.class,
      KeysCommand.Delete.class,
      KeysCommand.ListKeys.class,
      KeysCommand.Watch.class
    })
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class KeysCommand {
  private static final String MACHINE_PREFIX = "synod.kv.";
  private static final int PAGE_ENTRIES = 1000;

  record Entry(String key, String value, long revision, Optional<String> expiresAt) {
    static Entry of(KeyValue.Entry<String> entry) {
      return new Entry(
          entry.key(), entry.value(), entry.revision(), entry.expiresAt().map(Instant::toString));
    }
  }

  private KeysCommand() {}

  abstract static class OnStore implements Callable<Integer> {
    @Parameters(
        index = "0",
        paramLabel = "STORE",
        converter = Text.class,
        description = "The store's name.")
    private String name;

    @Option(
        names = "--timeout",
        paramLabel = "SECONDS",
        defaultValue = "30",
        converter = Seconds.class,
        description = "How long to wait for each call. Default: ${DEFAULT-VALUE}.")
    Duration timeout;

    @Mixin private final Client client = new Client();
    @Mixin final Output output = new Output();

    abstract void run(KeyValue<String> store, ActorSystem<?> system);

    /** A store comes into being with its first use, and a slip in a name must not create one. */
    boolean mayCreate() {
      return false;
    }

    @Override
    public Integer call() {
      return client.runInSystem(
          (system, voters) -> {
            Synod synod = Synod.get(system);
            if (!mayCreate() && !await(synod.machines(timeout)).contains(MACHINE_PREFIX + name)) {
              throw new Failure(Exit.FAILED, "There is no store \"%s\".".formatted(name));
            }
            run(synod.keyValue(name, String.class), system);
            return Exit.OK.code();
          });
    }

    static <T> T await(CompletionStage<T> call) {
      return call.toCompletableFuture().join();
    }
  }

  /** The JVM puts a replacement for each byte that is not text in the locale's encoding. */
  static final class Text implements ITypeConverter<String> {
    @Override
    public String convert(String argument) {
      if (argument.contains("\uFFFD")) {
        throw new TypeConversionException(
            "it is not text in this locale. Set LC_ALL to a UTF-8 locale, such as C.UTF-8.");
      }
      return argument;
    }
  }

  @Command(name = "get", description = "Print a key's value. It exits with 1 if there is none.")
  static final class Get extends OnStore {
    @Parameters(index = "1", paramLabel = "KEY", converter = Text.class)
    private String key;

    @Override
    void run(KeyValue<String> store, ActorSystem<?> system) {
      KeyValue.Entry<String> entry =
          await(store.get(key, timeout))
              .orElseThrow(() -> new Failure(Exit.FAILED, "\"%s\" has no value.".formatted(key)));
      output.result(Entry.of(entry), List.of(entry.value().split("\n", -1)));
    }
  }

  @Command(name = "put", description = "Give a key a value, and create the store if need be.")
  static final class Put extends OnStore {
    record Written(String key, long revision) {}

    @Parameters(index = "1", paramLabel = "KEY", converter = Text.class)
    private String key;

    @Parameters(
        index = "2",
        paramLabel = "VALUE",
        converter = Text.class,
        description = "Put -- before one that starts with a dash.")
    private String value;

    @Option(
        names = "--ttl",
        paramLabel = "SECONDS",
        converter = Seconds.class,
        description = "Delete the key after this long.")
    private @Nullable Duration timeToLive;

    @Option(
        names = "--if-revision",
        paramLabel = "N",
        description = "Only if the key is at this revision, or absent for 0.")
    private @Nullable Long expected;

    @Override
    boolean mayCreate() {
      return true;
    }

    @Override
    void run(KeyValue<String> permanent, ActorSystem<?> system) {
      KeyValue<String> store =
          timeToLive == null ? permanent : permanent.withTimeToLive(timeToLive);
      long revision =
          expected == null
              ? await(store.put(key, value, timeout))
              : await(store.compareAndSet(key, expected, value, timeout))
                  .orElseThrow(
                      () ->
                          new Failure(
                              Exit.FAILED,
                              "\"%s\" is not at revision %d.".formatted(key, expected)));
      output.result(new Written(key, revision), List.of("Done. The revision is " + revision + "."));
    }
  }

  @Command(name = "delete", description = "Delete a key.")
  static final class Delete extends OnStore {
    record Deleted(String key, boolean existed) {}

    @Parameters(index = "1", paramLabel = "KEY", converter = Text.class)
    private String key;

    @Override
    void run(KeyValue<String> store, ActorSystem<?> system) {
      boolean existed = await(store.delete(key, timeout));
      output.result(new Deleted(key, existed), List.of(existed ? "Done." : "It had no value."));
    }
  }

  @Command(name = "list", description = "Print the keys with their values, one a line.")
  static final class ListKeys extends OnStore {
    @Parameters(index = "1", paramLabel = "PREFIX", converter = Text.class, arity = "0..1")
    private String prefix = "";

    @Override
    void run(KeyValue<String> store, ActorSystem<?> system) {
      for (Optional<String> after = Optional.of(""); after.isPresent() && output.isRead(); ) {
        KeyValue.Page<String> page = await(store.list(prefix, after.get(), PAGE_ENTRIES, timeout));
        for (KeyValue.Entry<String> entry : page.entries()) {
          output.result(Entry.of(entry), List.of(entry.key() + " = " + entry.value()));
        }
        after = page.next();
      }
    }
  }

  @Command(name = "watch", description = "Print the present values, and then each change.")
  static final class Watch extends OnStore {
    @Parameters(index = "1", paramLabel = "PREFIX", converter = Text.class, arity = "0..1")
    private String prefix = "";

    @Option(
        names = "--after",
        paramLabel = "REVISION",
        description = "Print only the changes after this revision.")
    private @Nullable Long after;

    @Option(names = "--count", paramLabel = "N", description = "End after so many lines.")
    private @Nullable Long count;

    @Override
    void run(KeyValue<String> store, ActorSystem<?> system) {
      Source<KeyValue.Change<String>, NotUsed> changes =
          after == null ? store.watch(prefix) : store.watch(prefix, after);
      await(
          changes
              .take(count == null ? Long.MAX_VALUE : count)
              .takeWhile(change -> output.isRead())
              .runForeach(this::print, system));
    }

    private void print(KeyValue.Change<String> change) {
      String what = change.value().map(value -> " = " + value).orElse(" deleted");
      output.result(change, List.of(change.revision() + " " + change.key() + what));
    }
  }
}
