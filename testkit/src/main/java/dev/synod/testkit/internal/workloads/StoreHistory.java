package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.keyvalue.Changed;
import dev.synod.internal.builtin.keyvalue.KeyValueMachine;
import dev.synod.internal.builtin.keyvalue.StoreCommand;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Update;
import dev.synod.internal.builtin.keyvalue.StoreCommand.Write;
import dev.synod.internal.builtin.keyvalue.StorePiece;
import dev.synod.internal.builtin.keyvalue.StoreReply;
import dev.synod.internal.builtin.keyvalue.StoreState;
import dev.synod.internal.builtin.keyvalue.StoredValue;
import dev.synod.internal.builtin.keyvalue.Watch.Seen;
import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StreamingStateMachine;
import dev.synod.testkit.internal.checks.Findings;
import dev.synod.testkit.internal.runtime.Incarnation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What a key-value store held at each revision, by a plain model of it. Every replica's events are
 * held to that model as they are emitted.
 */
final class StoreHistory {
  /** What a key holds. {@code expires} is the earliest time at which it may. */
  record Held(StoredValue value, long revision, Optional<Instant> expires) {}

  private static final long EVENT_OVERHEAD_BYTES = 240;

  private final Findings findings;
  private final List<Changed> changes = new ArrayList<>();
  private final List<SortedMap<String, Held>> states = new ArrayList<>(List.of(new TreeMap<>()));
  private final Set<StoredValue> values = new HashSet<>();

  /** The values that were replaced up to this revision have been held for their time. */
  long forgottenThrough;

  StoreHistory(Findings findings) {
    this.findings = findings;
  }

  long latest() {
    return changes.size();
  }

  SortedMap<String, Held> at(long revision) {
    return states.get((int) revision);
  }

  /** More than the events so far take of a replica's memory. */
  long eventBytes() {
    return changes.stream()
        .mapToLong(
            change ->
                EVENT_OVERHEAD_BYTES
                    + change.key().length()
                    + change.value().map(StoredValue::size).orElse(0))
        .sum();
  }

  boolean wasPut(StoredValue value) {
    return values.contains(value);
  }

  long revisionOf(String key, long revision) {
    Held held = at(revision).get(key);
    return held == null ? 0 : held.revision();
  }

  /** Whether a read may see this revision: it is not in the middle of a command. */
  boolean isVisible(long revision) {
    return revision == 0 || changes.get((int) revision - 1).last();
  }

  boolean allows(Write write, long revision) {
    return write.conditions().stream()
        .allMatch(condition -> revisionOf(condition.key(), revision) == condition.revision());
  }

  /** The updates that change something if the write follows this revision. */
  List<Update> effective(Write write, long revision) {
    return write.updates().stream()
        .filter(update -> update.value().isPresent() || at(revision).containsKey(update.key()))
        .filter(update -> allows(write, revision))
        .toList();
  }

  /** All that a watch should have told by now, if it began when the store was at {@code found}. */
  List<Seen> watched(String prefix, long start, long found, boolean fromPresent) {
    var all = new ArrayList<Seen>();
    var group = new ArrayList<Seen>();
    if (fromPresent) {
      at(start)
          .forEach(
              (key, held) ->
                  group.add(new Seen(key, Optional.of(held.value()), held.revision(), false)));
      group.sort(Comparator.comparingLong(Seen::revision));
      moveMatching(group, prefix, all);
    }
    for (long revision = start + 1; revision <= latest(); revision++) {
      Changed change = changes.get((int) revision - 1);
      group.add(new Seen(change.key(), change.value(), revision, false));
      if (change.last() && revision >= found) {
        moveMatching(group, prefix, all);
      }
    }
    return all;
  }

  private static void moveMatching(List<Seen> group, String prefix, List<Seen> all) {
    group.removeIf(seen -> !seen.key().startsWith(prefix));
    for (Seen seen : group) {
      all.add(
          new Seen(
              seen.key(), seen.value(), seen.revision(), seen.equals(group.get(group.size() - 1))));
    }
    group.clear();
  }

  private void applied(StoreCommand command, long before, Instant now, List<Object> events) {
    if (before > latest()) {
      findings.violate("A replica of the store is at revision %d of %d", before, latest());
      return;
    }
    List<Update> updates = List.of();
    if (command instanceof Write write) {
      updates = effective(write, before);
    } else if (command instanceof StoreCommand.Expire) {
      updates = expired(before, now, events);
    } else if (command instanceof StoreCommand.Forget forget) {
      forgottenThrough = Math.max(forgottenThrough, forget.through());
    }
    var expected = new ArrayList<Changed>();
    for (Update update : updates) {
      expected.add(
          new Changed(update.key(), update.value(), expected.size() == updates.size() - 1));
    }
    if (!events.equals(expected)) {
      findings.violate("At revision %d, %s emits %s and not %s", before, command, events, expected);
    } else if (before == latest()) {
      for (int index = 0; index < updates.size(); index++) {
        append(expected.get(index), updates.get(index).timeToLive(), now);
      }
    } else if (!changes
        .subList((int) before, (int) Math.min(latest(), before + expected.size()))
        .equals(expected)) {
      findings.violate("Two replicas of the store differ after revision %d", before);
    }
  }

  /** Those of the deleted keys whose time has run out. */
  private List<Update> expired(long before, Instant now, List<Object> events) {
    return events.stream()
        .map(event -> ((Changed) event).key())
        .filter(
            key ->
                Optional.ofNullable(at(before).get(key))
                    .flatMap(Held::expires)
                    .filter(time -> !time.isAfter(now))
                    .isPresent())
        .map(key -> new Update(key, Optional.empty(), 0))
        .toList();
  }

  private void append(Changed change, long timeToLive, Instant now) {
    var next = new TreeMap<>(at(latest()));
    changes.add(change);
    states.add(next);
    if (change.value().isEmpty()) {
      next.remove(change.key());
      return;
    }
    StoredValue value = change.value().get();
    Optional<Instant> expires =
        Optional.of(now.plusMillis(timeToLive)).filter(time -> timeToLive > 0);
    next.put(change.key(), new Held(value, latest(), expires));
    if (!values.add(value)) {
      findings.violate("A put of %s was applied twice", change.key());
    }
  }

  /** The production machine, which tells this history what it does. */
  StreamingStateMachine<StoreState, StoreCommand, StoreReply, StorePiece> machineAt(
      Incarnation home) {
    var machine = new KeyValueMachine();
    return new StreamingStateMachine<>() {
      @Override
      public StoreState emptyState() {
        return machine.emptyState();
      }

      @Override
      public Applied<StoreState, StoreReply> apply(
          StoreState store, StoreCommand command, MachineContext<StoreCommand> context) {
        long before = context.lastOffset();
        var listening = new Listening(context, new ArrayList<>());
        Applied<StoreState, StoreReply> result = machine.apply(store, command, listening);
        if (home.isAlive()) {
          applied(command, before, context.now(), listening.events());
          if (command instanceof StoreCommand.Expire && !listening.events().isEmpty()) {
            findings.count("store: key expired");
          }
        }
        return result;
      }

      @Override
      public StoreReply query(StoreState store, StoreCommand query) {
        if (query instanceof StoreCommand.ReadHeld read && read.held() < latest()) {
          findings.count("store: page read as of an earlier revision");
        }
        return machine.query(store, query);
      }

      @Override
      public Optional<StoreState> emptyChecksums() {
        return machine.emptyChecksums();
      }

      @Override
      public Object comparable(StoreState store) {
        return machine.comparable(store);
      }

      @Override
      public Iterator<StorePiece> pieces(StoreState store) {
        return machine.pieces(store);
      }

      @Override
      public StoreState addPiece(StoreState store, StorePiece piece) {
        return machine.addPiece(store, piece);
      }
    };
  }

  private record Listening(MachineContext<StoreCommand> context, List<Object> events)
      implements MachineContext<StoreCommand> {
    @Override
    public int version() {
      return context.version();
    }

    @Override
    public Instant now() {
      return context.now();
    }

    @Override
    public void emit(Object event) {
      context.emit(event);
      events.add(event);
    }

    @Override
    public long lastOffset() {
      return context.lastOffset();
    }

    @Override
    public void schedule(String key, Duration delay, StoreCommand command) {
      context.schedule(key, delay, command);
    }

    @Override
    public void cancel(String key) {
      context.cancel(key);
    }
  }
}
