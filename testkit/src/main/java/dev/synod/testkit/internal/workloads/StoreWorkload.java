package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.keyvalue.Item;
import dev.synod.internal.builtin.keyvalue.StoreCommand;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Condition;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Update;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Write;
import dev.synod.internal.builtin.keyvalue.StoreReply;
import dev.synod.internal.builtin.keyvalue.StoredValue;
import dev.synod.internal.builtin.keyvalue.Watch;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Chance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;

/**
 * Reads, writes and watches a few keys of a store from every node. Revisions order the history, so
 * a call is linearizable if its reply fits a revision that is no older than any which a completed
 * call had seen when it began.
 */
public final class StoreWorkload implements Workload {
  private static final String NAME = "store";
  private static final List<String> KEYS = List.of("a", "a/1", "a/2", "a/3", "a/4", "b/1", "b/2");
  private static final List<String> PREFIXES = List.of("", "", "a/", "b");
  private static final Duration PATIENT = Duration.ofSeconds(5);
  private static final long MISFIT = -1;

  /** Two items, so that most watches begin with several pages. */
  private static final int PAGE_BYTES = 90;

  private final SimulatedCluster cluster;
  private final Chance chance;
  private final StoreHistory history;
  private final StoreWatches watches;
  private final List<StoredValue> refused = new ArrayList<>();
  private long known;
  private int values;

  public StoreWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    chance = cluster.simulation.chance().fork();
    history = new StoreHistory(cluster);
    watches = new StoreWatches(cluster, history);
    cluster.onStart(this::store);
  }

  private MachineRef<StoreCommand, StoreReply> store(SimulatedNode.Running at) {
    return at.node.init(NAME, history.machineAt(at.home));
  }

  /** A burst, so that changes fall between the pages of a watch. */
  @Override
  public void act(SimulatedNode.Running at) {
    for (int call = chance.nextInt(4, 12); call > 0; call--) {
      cluster.simulation.after(
          chance.between(Duration.ZERO, Duration.ofMillis(100)), () -> at.run(() -> call(at)));
    }
  }

  private void call(SimulatedNode.Running at) {
    Duration timeout = CallChecks.randomTimeout(chance);
    int choice = chance.nextInt(10);
    if (choice < 6) {
      write(at, anyWrite(), timeout, success -> {});
    } else if (choice == 6) {
      String key = chance.pick(KEYS);
      read(at, new StoreCommand.Get(key), timeout, revision -> page(revision, key::equals, 1));
    } else if (choice == 7) {
      String prefix = chance.pick(PREFIXES);
      String after = chance.happens(0.5) ? "" : chance.pick(KEYS);
      int limit = chance.nextInt(1, 4);
      read(
          at,
          new StoreCommand.ReadKeys(prefix, after, limit, Integer.MAX_VALUE),
          timeout,
          revision ->
              page(revision, key -> key.startsWith(prefix) && key.compareTo(after) > 0, limit));
    } else if (known > 0) {
      watches.open(at, new Watch(NAME, store(at), chance.pick(PREFIXES), PAGE_BYTES), known);
    }
  }

  private Write anyWrite() {
    var conditions = new ArrayList<Condition>();
    while (chance.happens(0.25)) {
      String key = chance.pick(KEYS);
      conditions.add(new Condition(key, chance.happens(0.2) ? 0 : history.revisionOf(key, known)));
    }
    var updates = new LinkedHashMap<String, Update>();
    for (int count = chance.nextInt(1, 5); count > 0; count--) {
      String key = chance.pick(KEYS);
      updates.put(
          key,
          chance.happens(0.2)
              ? new Update(key, Optional.empty(), 0)
              : put(key, chance.happens(0.2) ? chance.nextInt(1, 500) : 0));
    }
    return new Write(conditions, List.copyOf(updates.values()));
  }

  private Update put(String key, long timeToLive) {
    return new Update(
        key,
        Optional.of(new StoredValue(0, "", ByteString.fromString("v" + values++))),
        timeToLive);
  }

  private void write(
      SimulatedNode.Running at, Write write, Duration timeout, Consumer<Boolean> done) {
    long earliest = known;
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        store(at).ask(write, timeout),
        (reply, failure) -> {
          if (reply != null) {
            cluster.count(
                ((StoreReply.Written) reply).applied()
                    ? "store: written"
                    : "store: condition failed");
            place(write, reply, earliest, before -> endOf(write, before, reply));
          } else if (failure instanceof NotAppliedException) {
            write.updates().forEach(update -> update.value().ifPresent(refused::add));
          } else if (!(failure instanceof OutcomeUnknownException)) {
            cluster.violate("%s at %s failed with %s", write, at.name(), failure);
          }
          done.accept(reply != null);
        });
  }

  /** The revision at which the write ends, if it follows that one with this reply. */
  private long endOf(Write write, long before, StoreReply reply) {
    List<Update> updates = history.effective(write, before);
    long end = before + updates.size();
    if (end > history.latest()) {
      return MISFIT;
    }
    for (Update update : updates) {
      var held = Optional.ofNullable(history.at(end).get(update.key()));
      if (!held.map(StoreHistory.Held::value).equals(update.value())) {
        return MISFIT;
      }
    }
    List<Long> revisions =
        Stream.concat(
                write.conditions().stream().map(Condition::key),
                write.updates().stream().map(Update::key))
            .map(key -> history.revisionOf(key, end))
            .toList();
    return reply.equals(
            new StoreReply.Written(
                history.allows(write, before), updates.size(), revisions, write.hashOfKeys()))
        ? end
        : MISFIT;
  }

  private void read(
      SimulatedNode.Running at,
      StoreCommand query,
      Duration timeout,
      LongFunction<List<Item>> expected) {
    long earliest = known;
    CallChecks.whenComplete(
        cluster,
        at,
        timeout,
        store(at).query(query, timeout),
        (reply, failure) -> {
          if (reply instanceof StoreReply.Page page) {
            cluster.count("store: read");
            List<Item> items =
                page.items().stream()
                    .map(item -> new Item(item.key(), item.value(), item.revision(), Item.NEVER))
                    .toList();
            place(
                query,
                reply,
                earliest,
                revision -> expected.apply(revision).equals(items) ? revision : MISFIT);
          } else if (!(failure instanceof NotAppliedException)) {
            cluster.violate("%s at %s failed with %s", query, at.name(), failure);
          }
        });
  }

  private List<Item> page(long revision, Predicate<String> wanted, int limit) {
    return history.at(revision).entrySet().stream()
        .filter(entry -> wanted.test(entry.getKey()))
        .limit(limit)
        .map(
            entry ->
                new Item(
                    entry.getKey(),
                    entry.getValue().value(),
                    entry.getValue().revision(),
                    Item.NEVER))
        .toList();
  }

  /** Places a call as early as its reply fits, which leaves the most room for later calls. */
  private void place(
      StoreCommand call, StoreReply reply, long earliest, LongUnaryOperator endAfter) {
    for (long revision = earliest; revision <= history.latest(); revision++) {
      long end = history.isVisible(revision) ? endAfter.applyAsLong(revision) : MISFIT;
      if (end != MISFIT && history.isVisible(end)) {
        known = Math.max(known, end);
        return;
      }
    }
    cluster.violate(
        "The store is not linearizable: %s gets %s, which fits no revision from %d to %d",
        call, reply, earliest, history.latest());
  }

  @Override
  public BooleanSupplier demandProgress(SimulatedNode.Running at) {
    BooleanSupplier written =
        CallChecks.untilSuccess(
            cluster,
            at,
            done -> write(at, new Write(List.of(), List.of(put("a/1", 0))), PATIENT, done));
    return () ->
        written.getAsBoolean()
            && history.at(history.latest()).values().stream()
                .allMatch(held -> held.expires().isEmpty())
            && watches.haveCaughtUp(at);
  }

  @Override
  public void finish() {
    watches.check();
    if (refused.stream().anyMatch(history::wasPut)) {
      cluster.violate("A put took effect although its call was reported as not applied");
    }
  }
}
