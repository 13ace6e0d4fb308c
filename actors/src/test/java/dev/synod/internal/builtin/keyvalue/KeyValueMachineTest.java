package dev.synod.internal.builtin.keyvalue;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.fixture.Product;
import dev.synod.internal.Encoded;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Update;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Write;
import dev.synod.internal.digest.ReadBack;
import dev.synod.machine.MachineContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyValueMachineTest {
  private static final class Context implements MachineContext<StoreCommand> {
    record Timer(Instant due, StoreCommand command) {}

    final Map<String, Timer> timers = new HashMap<>();
    Instant now = Instant.ofEpochSecond(1000, 1000);
    long offset;
    long refusedOffset = -1;

    @Override
    public int version() {
      return 1;
    }

    @Override
    public Instant now() {
      return now;
    }

    @Override
    public void emit(Object event) {
      if (++offset == refusedOffset) {
        throw new IllegalArgumentException("too large");
      }
    }

    @Override
    public long lastOffset() {
      return offset;
    }

    @Override
    public void schedule(String key, Duration delay, StoreCommand command) {
      timers.put(key, new Timer(now.plus(delay), command));
    }

    @Override
    public void cancel(String key) {
      timers.remove(key);
    }
  }

  private int values;
  private final Context context = new Context();
  private KeyValueMachine machine = new KeyValueMachine();
  private StoreState store = machine.emptyState();

  /** The marker binds records to a serializer, as an application's own marker would. */
  @Test
  void theStoreIsWrittenOnThePublicMachineApiAlone() {
    classes()
        .that()
        .resideInAPackage("dev.synod.internal.builtin.keyvalue")
        .should()
        .onlyDependOnClassesThat(
            resideInAnyPackage(
                    "dev.synod.internal.builtin.keyvalue",
                    "dev.synod.machine",
                    "java..",
                    "org.jspecify..",
                    "org.apache.pekko",
                    "org.apache.pekko.japi..",
                    "org.apache.pekko.stream.javadsl",
                    "org.apache.pekko.util")
                .or(equivalentTo(Encoded.class)))
        .check(Product.CLASSES);
  }

  @ParameterizedTest
  @ValueSource(longs = {1 << 20, 1500})
  void pagesAtAHeldRevisionIgnoreLaterChangesOrSayThatTheyCannot(long heldBytes) {
    machine = new KeyValueMachine(heldBytes);
    store = machine.emptyState();
    var random = new Random(heldBytes);
    int whole = 0;
    for (int round = 0; round < 300; round++) {
      changeAtRandom(random, 30);
      String prefix = random.nextBoolean() ? "" : "1";
      var expected = new ArrayList<>(all(prefix));
      expected.sort(Comparator.comparingLong(Item::revision));
      long held = hold();
      var read = new ArrayList<Item>();
      long after = 0;
      while (after < held) {
        changeAtRandom(random, 3);
        if (random.nextInt(10) == 0) {
          hold();
          store = rebuilt();
        }
        if (!(machine.query(store, new StoreCommand.ReadHeld(prefix, held, after, 150))
            instanceof StoreReply.HeldPage page)) {
          break;
        }
        read.addAll(page.items());
        after = page.through();
      }
      assertThat(read).isEqualTo(after == held ? expected : expected.subList(0, read.size()));
      whole += after == held ? 1 : 0;
    }
    assertThat(whole).isBetween(heldBytes > 1500 ? 300 : 1, heldBytes > 1500 ? 300 : 299);
  }

  @Test
  void aPageForARarePrefixExaminesOnlyPartOfTheStore() {
    for (int key = 0; key < 50_000; key++) {
      write(put(key % 25_000 == 7 ? "rare" + key : "common" + key, 0));
    }
    long held = hold();
    var sizes = new ArrayList<Integer>();
    for (long after = 0; after < held; ) {
      var page =
          (StoreReply.HeldPage)
              machine.query(store, new StoreCommand.ReadHeld("rare", held, after, 1000));
      sizes.add(page.items().size());
      after = page.through();
    }
    assertThat(sizes).containsExactly(1, 1, 0);
  }

  @Test
  void replacedValuesAreKeptOnlyAfterAHoldAndOnlyForAWhile() {
    write(put("a", 0));
    write(put("a", 0));
    assertThat(store.held.isEmpty()).isTrue();
    assertThat(context.timers).isEmpty();

    var read = new StoreCommand.ReadHeld("", hold(), 0, 1000);
    write(put("a", 0));
    write(put("a", 0));
    assertThat(store.held.oldestFirst()).hasSize(1);
    pass(KeyValueMachine.HELD_FOR.minusMillis(1));
    assertThat(machine.query(store, read)).isInstanceOf(StoreReply.HeldPage.class);

    pass(KeyValueMachine.HELD_FOR);
    pass(KeyValueMachine.HELD_FOR);
    assertThat(machine.query(store, read)).isInstanceOf(StoreReply.Forgotten.class);
    assertThat(store.held.isEmpty()).isTrue();
    assertThat(context.timers).isEmpty();
  }

  @Test
  void aKeyExpiresNeitherEarlyNorLateWhateverElseChanges() {
    var random = new Random(1);
    var deadlines = new HashMap<String, Instant>();
    for (int step = 0; step < 5000; step++) {
      String key = "k" + random.nextInt(10);
      long timeToLive = random.nextInt(5) == 0 ? 0 : random.nextInt(1, 100);
      if (random.nextInt(5) == 0) {
        write(new Update(key, Optional.empty(), 0));
        deadlines.remove(key);
      } else {
        write(put(key, timeToLive));
        // The clock stands just past a millisecond, and expiry is rounded up to the next.
        deadlines.put(key, timeToLive == 0 ? Instant.MAX : context.now.plusMillis(timeToLive));
      }
      if (random.nextInt(50) == 0) {
        store = rebuilt();
      }
      pass(Duration.ofMillis(random.nextInt(20)));
      deadlines.values().removeIf(context.now::isAfter);
      assertThat(all("")).map(Item::key).containsExactlyInAnyOrderElementsOf(deadlines.keySet());
    }
  }

  @Test
  void manyKeysExpireOverSeveralCommands() {
    for (int key = 0; key < 2500; key++) {
      write(put("k" + key, 10));
    }
    var left = new ArrayList<Long>();
    while (!context.timers.isEmpty()) {
      pass(Duration.ofSeconds(1));
      left.add(store.contents.keys());
    }
    assertThat(left).containsExactly(1500L, 500L, 0L);
    assertThat(store.contents.bytes()).isZero();
  }

  @Test
  void aCommandThatTheContextRefusesChangesNothing() {
    write(put("a", 0));
    hold();
    Object before = machine.comparable(store);
    context.refusedOffset = context.offset + 2;

    assertThatThrownBy(() -> write(put("a", 0), put("b", 0))).hasMessage("too large");
    assertThat(machine.comparable(store)).isEqualTo(before);
  }

  @Test
  void theChecksumShowsAnyDifferenceInASnapshot() {
    write(put("a", 5), put("b", 0));
    assertThat(ReadBack.stateDifference(store, rebuilt(), true, aliases -> {})).isEmpty();

    Item a = all("a").get(0);
    Item b = all("b").get(0);
    StoredValue value = a.value();
    for (Item other :
        List.of(
            new Item("c", value, a.revision(), a.expiresAt()),
            new Item("a", b.value(), a.revision(), a.expiresAt()),
            new Item("a", new StoredValue(9, "", value.bytes()), a.revision(), a.expiresAt()),
            new Item("a", value, 9, a.expiresAt()),
            new Item("a", value, a.revision(), 9))) {
      for (StoreState empty :
          List.of(machine.emptyState(), machine.emptyChecksums().orElseThrow())) {
        StoreState copy = machine.addPiece(machine.addPiece(empty, piece(other)), piece(b));
        assertThat(ReadBack.stateDifference(store, copy, true, aliases -> {})).isPresent();
        assertThat(machine.comparable(copy)).isNotEqualTo(machine.comparable(store));
      }
    }
  }

  @Test
  void theStoredLayoutAndChecksumAreFixed() {
    var item = new Item("kéy", new StoredValue(20, "m", ByteString.fromString("value")), 7, 9);
    byte[] stored =
        HexFormat.of()
            .parseHex(
                "0000002a"
                    + "0000000000000007"
                    + "0000000000000009"
                    + "00000014"
                    + "00000004"
                    + "00000001"
                    + "6bc3a979"
                    + "6d"
                    + "76616c7565");

    assertThat(PackedItem.of(item).bytes).isEqualTo(stored);
    assertThat(PackedItem.at(stored, 0).unpack()).isEqualTo(item);
    assertThat(PackedItem.checksumAt(stored, 0)).isEqualTo(2961026033057329640L);
  }

  private static StorePiece piece(Item item) {
    return new StorePiece.Items(ByteString.fromArray(PackedItem.of(item).bytes));
  }

  private Update put(String key, long timeToLive) {
    var value = new StoredValue(1, "", ByteString.fromString("v" + values++));
    return new Update(key, Optional.of(value), timeToLive);
  }

  private void write(Update... updates) {
    machine.apply(store, new Write(List.of(), List.of(updates)), context);
  }

  private void changeAtRandom(Random random, int most) {
    for (int count = random.nextInt(most); count > 0; count--) {
      String key = Integer.toString(random.nextInt(40));
      write(random.nextInt(4) == 0 ? new Update(key, Optional.empty(), 0) : put(key, 0));
    }
  }

  private long hold() {
    return ((StoreReply.Held) machine.apply(store, new StoreCommand.Hold(), context).reply())
        .revision();
  }

  private List<Item> all(String prefix) {
    var query = new StoreCommand.ReadKeys(prefix, "", Integer.MAX_VALUE, Integer.MAX_VALUE);
    return ((StoreReply.Page) machine.query(store, query)).items();
  }

  /** Fires each timer that is due once, as one slot would. */
  private void pass(Duration time) {
    context.now = context.now.plus(time);
    for (String key : List.copyOf(context.timers.keySet())) {
      if (!context.timers.get(key).due().isAfter(context.now)) {
        machine.apply(store, context.timers.remove(key).command(), context);
      }
    }
  }

  private StoreState rebuilt() {
    StoreState copy = machine.emptyState();
    machine.pieces(store).forEachRemaining(piece -> machine.addPiece(copy, piece));
    assertThat(machine.comparable(copy)).isEqualTo(machine.comparable(store));

    StoreState sums = machine.emptyChecksums().orElseThrow();
    machine.pieces(store).forEachRemaining(piece -> machine.addPiece(sums, piece));
    assertThat(ReadBack.stateDifference(store, sums, true, aliases -> {})).isEmpty();
    assertThat(sums.contents.byRevision()).isEmpty();
    assertThat(sums.held.oldestFirst()).isEmpty();
    return copy;
  }
}
