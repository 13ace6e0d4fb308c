package dev.synod.internal.node;

import dev.synod.internal.log.LogBudget;
import dev.synod.internal.membership.GroupIds;
import dev.synod.internal.membership.Roster;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.ChildFailed;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Stack} running for each group of the roster. When a group leaves the roster, it
 * stops the stack, and then erases what that has stored.
 */
final class Stacks extends AbstractBehavior<Stacks.Input> {
  private static final Duration ERASE_AGAIN_AFTER = Duration.ofSeconds(5);

  sealed interface Input {}

  /** {@code run} says whether this process is to keep the logs. */
  record Adapt(ProcessId self, Optional<Roster> roster, boolean run) implements Input {}

  private record Listed(Inventory.Contents contents) implements Input {}

  private record Ended(String id) implements Input {}

  private record ErasureEnded(String id, boolean whole) implements Input {}

  private record NextTurn() implements Input {}

  private record EraseAgain() implements Input {}

  private final NodeContext node;
  private final ActorRef<GroupEvent> voter;
  private final ActorRef<LogBudget.Usage> budget;
  private final ActorRef<Inventory.Change> inventory;
  private final Map<String, ActorRef<?>> running = new TreeMap<>();

  /** How many stacks of each group have yet to end. One that is stopping may still write. */
  private final Map<String, Integer> alive = new HashMap<>();

  /** Groups whose erasure has failed lately. They do not hold up the others. */
  private final Set<String> postponed = new HashSet<>();

  private Adapt situation = new Adapt(ProcessId.NOBODY, Optional.empty(), false);
  private Set<String> listed = Set.of();
  private Set<String> inherited = Set.of();
  private boolean inventoryIsBusy = true;
  private boolean erasing;
  private @Nullable String erased;
  private long started;
  private int startedInTurn;
  private boolean awaitsTurn;

  static Behavior<Input> create(
      NodeContext node, ActorRef<GroupEvent> voter, ActorRef<LogBudget.Usage> budget) {
    return Behaviors.setup(context -> new Stacks(context, node, voter, budget));
  }

  private Stacks(
      ActorContext<Input> context,
      NodeContext node,
      ActorRef<GroupEvent> voter,
      ActorRef<LogBudget.Usage> budget) {
    super(context);
    this.node = node;
    this.voter = voter;
    this.budget = budget;
    ActorRef<Input> self = context.getSelf();
    inventory =
        context.spawn(
            Inventory.create(node.store("inventory", "node"), all -> self.tell(new Listed(all))),
            "inventory",
            node.controlDispatcher());
    context.watch(inventory);
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Adapt.class, this::uponAdapt)
        .onMessage(Listed.class, this::uponListed)
        .onMessage(Ended.class, this::uponEnded)
        .onMessage(ErasureEnded.class, this::uponErasureEnded)
        .onMessage(NextTurn.class, this::uponNextTurn)
        .onMessage(EraseAgain.class, this::uponEraseAgain)
        .onSignal(Terminated.class, this::uponInventoryFailed)
        .onSignal(PostStop.class, this::uponStop)
        .build();
  }

  private Behavior<Input> uponAdapt(Adapt latest) {
    if (latest.run() && !situation.run()) {
      inherited = Set.copyOf(latest.roster().orElseThrow().groups().keySet());
    }
    situation = latest;
    for (var stacks = running.entrySet().iterator(); stacks.hasNext(); ) {
      Map.Entry<String, ActorRef<?>> stack = stacks.next();
      if (!latest.run() || isDeleted(stack.getKey())) {
        getContext().stop(stack.getValue());
        node.monitor().recovered(stack.getKey());
        stacks.remove();
      }
    }
    return proceed();
  }

  private Behavior<Input> uponListed(Listed stored) {
    inventoryIsBusy = false;
    listed = new LinkedHashSet<>(stored.contents().groups());
    return proceed();
  }

  private Behavior<Input> proceed() {
    if (situation.run()) {
      startStacks(situation.roster().orElseThrow());
    }
    eraseNext();
    return this;
  }

  private void startStacks(Roster roster) {
    var unlisted = new ArrayList<String>();
    for (String id : roster.groups().keySet()) {
      Group group = running.containsKey(id) ? null : node.groups().keep(id);
      if (group == null) {
        continue;
      }
      group.inherited = inherited.contains(id);
      if (!group.isBuiltIn() && !listed.contains(id)) {
        unlisted.add(id);
      } else if (group.isBuiltIn() || takeTurn()) {
        start(group, roster.firstConfigurationOf(id));
      }
    }
    if (!unlisted.isEmpty() && !inventoryIsBusy) {
      inventoryIsBusy = true;
      inventory.tell(new Inventory.Added(unlisted));
    }
  }

  private boolean takeTurn() {
    if (startedInTurn < StartPace.GROUPS_PER_TURN) {
      startedInTurn++;
      return true;
    }
    if (!awaitsTurn) {
      awaitsTurn = true;
      ActorRef<Input> self = getContext().getSelf();
      getContext()
          .spawnAnonymous(
              StartPace.awaitTurn(node, () -> self.tell(new NextTurn())), node.controlDispatcher());
    }
    return false;
  }

  private Behavior<Input> uponNextTurn(NextTurn turn) {
    awaitsTurn = false;
    startedInTurn = 0;
    return proceed();
  }

  private void start(Group group, Configuration first) {
    var place = new Stack.Place(situation.self(), first, voter, budget);
    ActorRef<?> stack =
        getContext()
            .spawn(
                Restarter.of(() -> Stack.create(node, group, place), node.protocolDispatcher()),
                "group-" + ++started,
                node.controlDispatcher());
    getContext().watchWith(stack, new Ended(group.id));
    running.put(group.id, stack);
    alive.merge(group.id, 1, Integer::sum);
  }

  private Behavior<Input> uponEnded(Ended ended) {
    alive.computeIfPresent(ended.id(), (id, count) -> count == 1 ? null : count - 1);
    if (!alive.containsKey(ended.id())) {
      node.monitor().recovered(ended.id());
      node.calls().memory().reportRequestIds(GroupIds.nameOf(ended.id()), 0);
    }
    eraseNext();
    return this;
  }

  /** One group at a time, since the machines that remain share the disk. */
  private void eraseNext() {
    if (erasing || inventoryIsBusy) {
      return;
    }
    if (erased != null) {
      inventoryIsBusy = true;
      inventory.tell(new Inventory.Erased(erased));
      erased = null;
      return;
    }
    listed.stream()
        .filter(id -> !alive.containsKey(id) && !postponed.contains(id) && isDeleted(id))
        .findFirst()
        .ifPresent(this::erase);
  }

  private void erase(String id) {
    erasing = true;
    ActorRef<Input> self = getContext().getSelf();
    getContext()
        .spawnAnonymous(
            GroupEraser.create(node, id, whole -> self.tell(new ErasureEnded(id, whole))),
            node.controlDispatcher());
  }

  private Behavior<Input> uponErasureEnded(ErasureEnded ended) {
    erasing = false;
    if (ended.whole()) {
      erased = ended.id();
    } else {
      if (postponed.isEmpty()) {
        getContext().scheduleOnce(ERASE_AGAIN_AFTER, getContext().getSelf(), new EraseAgain());
      }
      postponed.add(ended.id());
    }
    eraseNext();
    return this;
  }

  private Behavior<Input> uponEraseAgain(EraseAgain again) {
    postponed.clear();
    eraseNext();
    return this;
  }

  private boolean isDeleted(String id) {
    return situation.roster().filter(roster -> roster.hasDeleted(id)).isPresent();
  }

  private Behavior<Input> uponInventoryFailed(Terminated ended) {
    throw new IllegalStateException(
        "The inventory of groups stopped",
        ended instanceof ChildFailed failed ? failed.getCause() : null);
  }

  private Behavior<Input> uponStop(PostStop stop) {
    alive.keySet().forEach(node.monitor()::recovered);
    return this;
  }
}
