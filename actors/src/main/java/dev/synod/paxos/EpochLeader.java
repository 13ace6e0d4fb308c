package dev.synod.paxos;

import static dev.synod.internal.Invariant.check;

import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Read;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The clauses of Algorithm 5.9 that are marked "only leader ℓ", for one epoch.
 *
 * <p>The book reads when it is given a proposal. This leader reads at once, and once for all slots:
 * a majority that has answered in this epoch accepts nothing from an earlier one, in any slot.
 */
final class EpochLeader {
  private static final Topic READ = Topic.of("READ");
  private static final Topic DECIDED = Topic.of("DECIDED");

  private final ProcessId self;
  private final Configuration configuration;
  private final long ets;
  private final Links links;
  private final Consumer<Notice> notices;

  /** Proposals that wait for the read. */
  private final NavigableMap<Long, Value> tmpval = new TreeMap<>();

  /** Null once a majority has been read, so that the standing condition fires once. */
  private @Nullable States states = new States();

  /** For each slot that is written and undecided. A set, since a stubborn link repeats. */
  private final NavigableMap<Long, Set<ProcessId>> accepted = new TreeMap<>();

  private long decided;
  private long written;
  private boolean wroteStopMarker;

  /** Starts to read the slots above {@code decided}. The epoch must be in stable storage. */
  EpochLeader(
      LoggedEpochConsensus.Settings settings,
      AcceptorState stored,
      Links links,
      Consumer<Notice> notices) {
    self = settings.self();
    check(stored.epoch().leader().equals(self), "only ℓ leads");
    this.links = links;
    this.notices = notices;
    configuration = settings.acting().apply(stored.configuration());
    ets = stored.epoch().timestamp();
    decided = stored.decided();
    read(Objects.requireNonNull(states), configuration.voters(), decided + 1);
  }

  /** ⟨ lep, Propose | v ⟩. A slot is written once in an epoch, so a later proposal is dropped. */
  void uponPropose(long slot, Value value) {
    if (states != null) {
      tmpval.putIfAbsent(slot, value);
      return;
    }
    while (written < slot && !wroteStopMarker) {
      write(written + 1 == slot ? value : Value.NO_OP);
    }
  }

  /** ⟨ sl, Deliver | q, [STATE, ts, v] ⟩ */
  void uponState(State page) {
    if (states == null || !states.add(page)) {
      return;
    }
    if (page.more()) {
      read(states, List.of(page.sender()), page.values().get(page.values().size() - 1).slot() + 1);
    } else {
      links.stop(READ, List.of(page.sender()));
    }
    if (page.decided() > decided) {
      notices.accept(new Notice.Missing(page.sender(), decided));
    }
    countStates(decided);
  }

  /** This process has stored the decisions up to that slot, which may make more states count. */
  void countStates(long stored) {
    States read = states;
    if (read != null) {
      decided = stored;
      if (configuration.isMajority(voter -> read.counts(voter, decided))) {
        uponMajorityOfStates(read.highest());
      }
    }
  }

  /**
   * upon #(states) > N/2. If an earlier epoch decided a slot, a majority accepted that value. It
   * meets this majority, so the value with the highest timestamp is that one, and is written again.
   */
  private void uponMajorityOfStates(NavigableMap<Long, AcceptedValue> highest) {
    states = null;
    links.stop(READ, configuration.voters());
    var values = new ArrayList<Value>();
    for (long slot = decided + 1;
        highest.ceilingKey(slot) != null || tmpval.ceilingKey(slot) != null;
        slot++) {
      AcceptedValue found = highest.get(slot);
      Value value = found != null ? found.val() : tmpval.getOrDefault(slot, Value.NO_OP);
      values.add(value);
      if (configuration.endsWith(value)) {
        break;
      }
    }
    tmpval.clear();
    written = decided;
    notices.accept(new Notice.Leading(ets, configuration, decided, List.copyOf(values)));
    values.forEach(this::write);
  }

  /**
   * ⟨ sl, Deliver | q, [ACCEPT] ⟩. The leader is counted like any other process, by the ACCEPT that
   * follows its own store.
   */
  void uponAccept(Accept accept) {
    for (long slot : accept.slots()) {
      links.stop(Topic.write(slot), List.of(accept.sender()));
      Set<ProcessId> acceptors = accepted.get(slot);
      if (acceptors != null) {
        acceptors.add(accept.sender());
      }
    }
    if (isFirstAcceptedByMajority()) {
      uponMajorityOfAccepts();
    }
  }

  /** upon accepted > N/2. Slots are decided in order, so one number stands for all of them. */
  private void uponMajorityOfAccepts() {
    do {
      long slot = accepted.pollFirstEntry().getKey();
      check(slot == ++decided, "no slot is passed over");
    } while (isFirstAcceptedByMajority());
    links.broadcast(DECIDED, configuration.voters(), new Decided(self, ets, decided));
  }

  private boolean isFirstAcceptedByMajority() {
    return !accepted.isEmpty()
        && configuration.isMajority(accepted.firstEntry().getValue()::contains);
  }

  private void read(States read, List<ProcessId> from, long firstSlot) {
    from.forEach(voter -> read.await(voter, firstSlot));
    links.broadcast(READ, from, new Read(self, ets, firstSlot));
  }

  private void write(Value value) {
    check(!wroteStopMarker, "the slots above a stop marker belong to other voters");
    wroteStopMarker = configuration.endsWith(value);
    accepted.put(++written, new HashSet<>());
    links.broadcast(
        Topic.write(written),
        configuration.voters(),
        new Write(self, ets, written, value, decided));
  }
}
