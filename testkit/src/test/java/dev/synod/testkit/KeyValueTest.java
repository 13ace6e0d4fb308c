package dev.synod.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.synod.cluster.KeyValue;
import dev.synod.cluster.KeyValue.Change;
import dev.synod.cluster.KeyValueTransaction;
import dev.synod.machine.MachineDeletedException;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.RequestId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.serialization.JSerializer;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.SinkQueueWithCancel;
import org.apache.pekko.stream.javadsl.Source;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;

/** A client's use of stores on three voters that know nothing of them. */
@WithSynod(
    voters = 3,
    config =
        """
        synod.snapshot-after = 1MiB
        pekko.actor.serializers.secret = "dev.synod.testkit.KeyValueTest$SecretSerializer"
        pekko.actor.serialization-bindings."dev.synod.testkit.KeyValueTest$Secret" = secret
        """)
class KeyValueTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private static TestCluster cluster;
  private String name;
  private KeyValue<String> store;

  @BeforeAll
  static void share(TestCluster shared) {
    cluster = shared;
  }

  @BeforeEach
  void open(TestInfo test) {
    name = test.getTestMethod().orElseThrow().getName();
    store = cluster.client().keyValue(name, String.class);
  }

  @Test
  void singleKeysAreWrittenUnderConditions() {
    assertThat(await(store.get("k", TIMEOUT))).isEmpty();
    long first = await(store.putIfAbsent("k", "one", TIMEOUT)).orElseThrow();
    assertThat(await(store.putIfAbsent("k", "late", TIMEOUT))).isEmpty();
    long second = await(store.compareAndSet("k", first, "", TIMEOUT)).orElseThrow();
    assertThat(await(store.compareAndSet("k", first, "stale", TIMEOUT))).isEmpty();

    assertThat(second).isGreaterThan(first);
    assertThat(await(cluster.synod("b").keyValue(name, String.class).get("k", TIMEOUT)))
        .contains(new KeyValue.Entry<>("k", "", second, Optional.empty()));
    assertThat(await(store.delete("k", TIMEOUT))).isTrue();
    assertThat(await(store.delete("k", TIMEOUT))).isFalse();
    assertThat(await(store.compareAndSet("k", second, "gone", TIMEOUT))).isEmpty();
  }

  @Test
  void aTransactionChangesAllKeysOrNoneAndItsRepeatNothing() {
    long old = await(store.put("old", "x", TIMEOUT));
    KeyValueTransaction<String> move =
        store
            .transaction()
            .ifRevision("old", old)
            .ifAbsent("new")
            .put("new", "dropped")
            .delete("old")
            .put("new", "x");

    var moved = await(move.commit(RequestId.of("move"), TIMEOUT));
    long revision = await(store.get("new", TIMEOUT)).orElseThrow().revision();
    assertThat(moved)
        .isEqualTo(new KeyValueTransaction.Result(true, Map.of("old", 0L, "new", revision)));
    assertThat(await(move.commit(RequestId.of("move"), TIMEOUT))).isEqualTo(moved);
    assertThat(await(move.commit(TIMEOUT)))
        .isEqualTo(new KeyValueTransaction.Result(false, moved.revisions()));
    refused(store.transaction().put("good", "x").put("", "x").commit(TIMEOUT), "must not be empty");

    assertThat(first(2, store.watch("", old)))
        .extracting(Change::key, Change::value, Change::consistent)
        .containsExactly(
            tuple("new", Optional.of("x"), false), tuple("old", Optional.empty(), true));
    assertThat(keys("", 10)).containsExactly("new");
  }

  @Test
  void aRequestIdNeverPassesOneTransactionOffAsAnother() {
    var id = RequestId.of("used");
    await(store.transaction().put("a", "1").put("b", "1").commit(id, TIMEOUT));

    for (KeyValueTransaction<String> other :
        List.of(
            store.transaction().put("a", "1"),
            store.transaction().put("a", "1").put("c", "1"),
            store.transaction().put("b", "1").put("a", "1"),
            store.transaction().ifAbsent("a").put("b", "1"))) {
      refused(other.commit(id, TIMEOUT), "used for another transaction");
    }
    assertThat(keys("", 10)).containsExactly("a", "b");
  }

  @Test
  void aWatchResumedAfterAnyElementIsConsistentOnlyAtAStateThatTheStoreWasIn() {
    var model = new TreeMap<String, String>();
    var states = new HashSet<Map<String, String>>();
    var random = new Random(1);
    for (int write = 0; write < 20; write++) {
      KeyValueTransaction<String> transaction = store.transaction();
      for (String key : List.of("k" + random.nextInt(8), "k" + random.nextInt(8))) {
        transaction.put(key, "v" + write);
        model.put(key, "v" + write);
      }
      await(transaction.commit(TIMEOUT));
      states.add(Map.copyOf(model));
    }
    List<Change<String>> present = first(model.size(), store.watch(""));
    long last = present.get(present.size() - 1).revision();

    for (int taken = 1; taken < present.size(); taken++) {
      var copy = new TreeMap<String, String>();
      Source<Change<String>, ?> both =
          Source.from(present.subList(0, taken))
              .concat(store.watch("", present.get(taken - 1).revision()))
              .takeWhile(change -> change.revision() < last, true);
      List<Change<String>> changes = first(100, both);
      for (Change<String> change : changes) {
        copy.put(change.key(), change.value().orElseThrow());
        assertThat(!change.consistent() || states.contains(copy)).as("%s", change).isTrue();
      }
      assertThat(copy).isEqualTo(model);
      assertThat(changes.get(changes.size() - 1).consistent()).isTrue();
    }
    assertThatThrownBy(() -> first(1, store.watch("", last + 1)))
        .hasCauseInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("has not come to revision");
  }

  @Test
  void awkwardKeysAreListedInOrderUnderEveryPrefix() {
    String highest = Character.toString(Character.MAX_CODE_POINT);
    var keys =
        new TreeSet<>(
            List.of(
                "\0",
                " ",
                "a",
                "a\0",
                "a/",
                "a\uFFFF",
                "a\uFFFF\uFFFF",
                "a\uFFFFz",
                "a" + highest,
                "a" + highest + "z",
                "b",
                "é",
                "e\u0301",
                "\uFFFF",
                highest,
                "😀".repeat(256),
                "x".repeat(1024)));
    keys.forEach(key -> await(store.put(key, key, TIMEOUT)));

    assertThat(keys("", 4)).containsExactlyElementsOf(keys);
    for (String prefix : keys) {
      assertThat(keys(prefix, 2))
          .containsExactlyElementsOf(keys.stream().filter(key -> key.startsWith(prefix)).toList());
      assertThat(await(store.get(prefix, TIMEOUT)).orElseThrow().value()).isEqualTo(prefix);
    }
  }

  @Test
  void badInputIsRefusedByNameAndChangesNothing() {
    String high = "\uD83D";
    refused(store.put("", "v", TIMEOUT), "must not be empty");
    for (String key : List.of(high, "\uDE00", high + "x", high + "😀")) {
      refused(store.put(key, "v", TIMEOUT), "half a surrogate pair");
      refused(store.get(key, TIMEOUT), "half a surrogate pair");
      refused(store.list(key, 1, TIMEOUT), "half a surrogate pair");
      assertThatThrownBy(() -> first(1, store.watch(key)))
          .hasMessageContaining("half a surrogate pair");
    }
    refused(store.delete("€".repeat(342), TIMEOUT), "up to 1024 bytes of UTF-8, not 1026");
    refused(store.put("k", high, TIMEOUT), "Cannot read back");
    refused(store.put("k", "v".repeat(200_000), TIMEOUT), "synod.max-command-size");
    refused(store.compareAndSet("k", -1, "v", TIMEOUT), "0 or more");
    refused(store.list("", 0, TIMEOUT), "1 or more");
    refused(
        cluster.client().keyValue(name, Object.class).put("k", new Object(), TIMEOUT),
        "Cannot serialize");
    assertThatThrownBy(() -> store.withTimeToLive(Duration.ZERO))
        .hasMessageContaining("above zero");
    for (String bad : List.of("", " ", "a\n", high, "n".repeat(120))) {
      assertThatThrownBy(() -> cluster.client().keyValue(bad, String.class))
          .hasMessageContaining("A store's name");
    }
    assertThat(await(store.list("", 1, TIMEOUT)).revision()).isZero();

    await(cluster.client().keyValue(name, long.class).put("number", 7L, TIMEOUT));
    refused(store.get("number", TIMEOUT), "holds a java.lang.Long, not a java.lang.String");
  }

  @Test
  void aFullStoreTakesOnlyWhatDoesNotGrowIt() {
    await(store.put("a", "12345", TIMEOUT));
    await(store.put("b", "12345", TIMEOUT));
    await(store.limitSize(300, TIMEOUT));
    assertThat(await(store.size(TIMEOUT))).isEqualTo(new KeyValue.Size(2, 2 * (1 + 5 + 256), 300));

    refused(store.put("a", "123456", TIMEOUT), "over its limit of 300");
    await(store.put("a", "54321", TIMEOUT));
    await(store.transaction().delete("a").delete("b").put("c", "1").commit(TIMEOUT));
    assertThat(keys("", 10)).containsExactly("c");
  }

  @Test
  void aKeyExpiresUnlessItIsPutAgain() {
    KeyValue<String> brief = store.withTimeToLive(Duration.ofMillis(50));
    await(store.withTimeToLive(Duration.ofHours(1)).put("later", "v", TIMEOUT));
    await(brief.put("kept", "v", TIMEOUT));
    await(store.put("kept", "v", TIMEOUT));
    long put = await(brief.put("brief", "v", TIMEOUT));

    assertThat(first(1, store.watch("brief", put)))
        .extracting(Change::value)
        .containsExactly(Optional.empty());
    assertThat(await(store.list("", 10, TIMEOUT)).entries())
        .extracting(KeyValue.Entry::key, entry -> entry.expiresAt().isPresent())
        .containsExactly(tuple("kept", false), tuple("later", true));
  }

  @Test
  void aWatchOfManyPagesShowsOneMomentAndGoesOnAcrossRestarts() {
    int count = 3000;
    String padding = "x".repeat(1000);
    List<CompletionStage<Long>> puts =
        IntStream.range(0, count).mapToObj(key -> store.put("k" + key, padding, TIMEOUT)).toList();
    puts.forEach(KeyValueTest::await);
    assertThat(await(store.list("", count, TIMEOUT)).entries()).hasSizeBetween(400, 600);

    SinkQueueWithCancel<Change<String>> watch =
        store.watch("k").runWith(Sink.queue(), cluster.system(TestCluster.CLIENT));
    var seen = new ArrayList<>(List.of(await(watch.pull()).orElseThrow()));
    long deleted =
        await(store.transaction().delete("k2999").put("k2998", "new").commit(TIMEOUT))
            .revisions()
            .get("k2998");
    cluster.restart("a", "b", "c");
    long last = await(store.put("k0", "last", TIMEOUT));
    while (seen.size() < count + 3) {
      seen.add(await(watch.pull()).orElseThrow());
    }
    watch.cancel();

    assertThat(seen).map(Change::revision).isSorted().doesNotHaveDuplicates();
    assertThat(seen.subList(0, count))
        .allMatch(change -> change.value().equals(Optional.of(padding)));
    assertThat(seen.subList(0, count))
        .filteredOn(Change::consistent)
        .containsExactly(seen.get(count - 1));
    assertThat(seen.subList(count, count + 3))
        .containsExactly(
            new Change<>("k2999", Optional.empty(), deleted - 1, false),
            new Change<>("k2998", Optional.of("new"), deleted, true),
            new Change<>("k0", Optional.of("last"), last, true));
    assertThat(first(count + 3 - 11, store.watch("k", seen.get(10).revision())))
        .map(Change::revision)
        .isEqualTo(seen.stream().skip(11).map(Change::revision).toList());
  }

  @Test
  void aDeletedStoreEndsItsUsersAndStartsEmpty() {
    await(store.put("k", "v", TIMEOUT));
    SinkQueueWithCancel<Change<String>> watch =
        store.watch("").runWith(Sink.queue(), cluster.system(TestCluster.CLIENT));
    await(watch.pull());
    long generation = await(store.generation(TIMEOUT));
    assertThat(await(cluster.synod("a").keyValue(name, String.class).generation(TIMEOUT)))
        .isEqualTo(generation);

    await(cluster.client().delete("synod.kv." + name, TIMEOUT));

    assertThatThrownBy(() -> await(watch.pull())).hasMessageContaining("deleted");
    assertThatThrownBy(() -> await(store.get("k", TIMEOUT)))
        .hasCauseInstanceOf(MachineDeletedException.class);
    assertThat(await(cluster.client().keyValue(name, String.class).get("k", TIMEOUT))).isEmpty();
    assertThat(await(cluster.client().keyValue(name, String.class).generation(TIMEOUT)))
        .isGreaterThan(generation);
  }

  @Test
  void noVoterReadsAValue() {
    KeyValue<Secret> secrets = cluster.client().keyValue(name, Secret.class);
    var large = new Secret("s".repeat(100_000));
    for (int put = 0; put < 30; put++) {
      await(secrets.put("k" + put, large, TIMEOUT));
    }

    assertThat(first(30, secrets.watch("")))
        .allMatch(change -> change.value().equals(Optional.of(large)));
    assertThat(SecretSerializer.READERS)
        .containsExactly(cluster.system(TestCluster.CLIENT).classicSystem());
  }

  record Secret(String text) {}

  public static final class SecretSerializer extends JSerializer {
    static final Set<Object> READERS = ConcurrentHashMap.newKeySet();
    private final ExtendedActorSystem system;

    public SecretSerializer(ExtendedActorSystem system) {
      this.system = system;
    }

    @Override
    public int identifier() {
      return 4711;
    }

    @Override
    public boolean includeManifest() {
      return false;
    }

    @Override
    public byte[] toBinary(Object secret) {
      return ((Secret) secret).text().getBytes(UTF_8);
    }

    @Override
    public Object fromBinaryJava(byte[] bytes, Class<?> manifest) {
      READERS.add(system);
      return new Secret(new String(bytes, UTF_8));
    }
  }

  private List<String> keys(String prefix, int limit) {
    var keys = new ArrayList<String>();
    for (Optional<String> after = Optional.of(""); after.isPresent(); ) {
      KeyValue.Page<String> page = await(store.list(prefix, after.get(), limit, TIMEOUT));
      assertThat(page.entries()).hasSizeBetween(page.next().isPresent() ? limit : 0, limit);
      page.entries().forEach(entry -> keys.add(entry.key()));
      after = page.next();
    }
    return keys;
  }

  private static <V> List<Change<V>> first(int count, Source<Change<V>, ?> watch) {
    return await(watch.take(count).runWith(Sink.seq(), cluster.system(TestCluster.CLIENT)));
  }

  private static void refused(CompletionStage<?> call, String reason) {
    Throwable thrown = await(call.handle((value, failure) -> failure));
    assertThat(thrown).isInstanceOf(NotAppliedException.class).hasMessageContaining(reason);
  }

  private static <T> T await(CompletionStage<T> call) {
    return call.toCompletableFuture().orTimeout(2 * TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
  }
}
