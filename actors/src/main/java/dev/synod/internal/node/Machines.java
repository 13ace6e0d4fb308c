package dev.synod.internal.node;

import dev.synod.internal.client.MachineClient;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.node.Reference.Phase;
import dev.synod.internal.replica.HostedMachine;
import dev.synod.machine.MachineFamily;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.StateMachine;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Creates, lists and deletes machines for the application. Thread-safe, and never blocks. */
final class Machines implements Groups.Listener {
  private static final String STOPPED = "Synod has stopped";

  final Consumer<RosterSpread.Input> spread;
  private final NodeContext node;
  private final Groups groups;
  private final OpenRequests requests;
  private final Factories factories;
  private final Consumer<RosterReads.Input> reads;
  private final Consumer<Registrar.Input> registrar;

  /** {@code fetchRoster} asks the voters for theirs, if it is newer. */
  Machines(NodeContext node, Guardian guardian, OpenRequests requests, Runnable fetchRoster) {
    this.node = node;
    this.requests = requests;
    groups = node.groups();
    factories = new Factories(node.environment().callbacks(), node.environment().codec());
    reads = guardian.start(RosterReads.create(node, fetchRoster));
    spread = guardian.start(RosterSpread.create(node, fetchRoster));
    registrar = guardian.start(Registrar.create(groups, this::freshRoster, this::creates));
    groups.listen(this);
  }

  synchronized <S, C, R> MachineRef<C, R> init(String name, StateMachine<S, C, R> machine) {
    InitChecks.checkName(name);
    Optional<StateMachine<?, ?, ?>> earlier = groups.reference(name).flatMap(Machines::machineOf);
    if (earlier.isPresent() && earlier.get().getClass() != machine.getClass()) {
      throw new IllegalArgumentException(
          "\"%s\" is already initialised as a %s"
              .formatted(name, earlier.get().getClass().getName()));
    }
    if (earlier.isEmpty() && node.peers().settings().nodeId().isPresent()) {
      try {
        InitChecks.checkMachine(name, machine, node.environment().codec());
      } catch (IllegalArgumentException refused) {
        groups.refuse(name, refused);
        throw refused;
      }
    }
    return groups.open(name, machine).ref();
  }

  private static Optional<StateMachine<?, ?, ?>> machineOf(Reference reference) {
    return Optional.ofNullable(reference.group)
        .map(Group::machine)
        .<StateMachine<?, ?, ?>>map(HostedMachine::machine)
        .or(() -> Optional.ofNullable(reference.machine));
  }

  <C, R> MachineFamily<C, R> register(
      String prefix, Function<String, ? extends StateMachine<?, C, R>> factory) {
    Objects.requireNonNull(factory, "factory");
    factories.add(prefix, factory::apply);
    if (node.peers().view().keepsLogs()) {
      groups.all().forEach(factories::supply);
    }
    registrar.accept(new Registrar.Review());
    return new Family<>(prefix);
  }

  CompletionStage<List<String>> names(String prefix, Duration timeout) {
    return read(
        timeout,
        roster -> roster.machines().stream().filter(name -> name.startsWith(prefix)).toList());
  }

  CompletionStage<Done> delete(String name, Duration timeout) {
    return requests.start(
        result -> {
          InitChecks.checkDeletable(name);
          long deadline = MachineClient.deadline(node.peers()::now, timeout);
          var request = new Deletion.Request(name, deadline, result);
          node.calls().spawn().accept(Deletion.create(node, this, request));
        },
        () -> new OutcomeUnknownException(STOPPED + " during the deletion of \"" + name + '"'));
  }

  private <T> CompletionStage<T> read(Duration timeout, Function<Roster, T> answer) {
    return requests.start(
        result -> {
          long deadline = MachineClient.deadline(node.peers()::now, timeout);
          CompletableFuture<Roster> roster = freshRoster();
          var unused = roster.thenApply(answer).thenAccept(result::complete);
          Runnable giveUp =
              () -> {
                roster.cancel(false);
                result.completeExceptionally(
                    new NotAppliedException("Could not read the list of machines: " + silence()));
              };
          node.calls().spawn().accept(unlessDone(result, deadline, giveUp));
        },
        () -> new NotAppliedException(STOPPED));
  }

  private Behavior<Boolean> unlessDone(CompletionStage<?> result, long deadline, Runnable giveUp) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  context.pipeToSelf(result, (value, failure) -> true);
                  timers.startSingleTimer(false, Duration.ofNanos(deadline - node.peers().now()));
                  return Behaviors.receiveMessage(
                      done -> {
                        if (!done) {
                          giveUp.run();
                        }
                        return Behaviors.stopped();
                      });
                }));
  }

  /** Holds every change that was complete before this call. Cancel it to give up. */
  CompletableFuture<Roster> freshRoster() {
    var result = new CompletableFuture<Roster>();
    reads.accept(new RosterReads.Read(result));
    return result;
  }

  /** Completes once the other nodes have this version of the roster. Cancel it to give up. */
  CompletableFuture<Done> spread(long version) {
    var result = new CompletableFuture<Done>();
    spread.accept(new RosterSpread.Spread(version, result));
    return result;
  }

  /** Why the roster gives no answer. */
  String silence() {
    return node.peers().view().problem().orElse("no majority of voters has answered");
  }

  boolean isBeingOpened(String name) {
    return groups
        .reference(name)
        .filter(reference -> reference.phase == Phase.OPENING || creates(reference))
        .isPresent();
  }

  /** A client's own {@code init} creates nothing: no voter might have the machine's code. */
  private boolean creates(Reference reference) {
    return reference.phase == Phase.MISSING
        && reference.wanted
        && !groups.roster().orElseThrow().isFull()
        && (factories.of(reference.name).isPresent()
            || (reference.machine != null && node.peers().view().keepsLogs()));
  }

  @Override
  public void rosterChanged() {
    reads.accept(new RosterReads.RosterChanged());
    spread.accept(new RosterSpread.RosterChanged());
    registrar.accept(new Registrar.Review());
  }

  @Override
  public void kept(Group group) {
    factories.supply(group);
  }

  @Override
  public void opened(Reference reference) {
    registrar.accept(new Registrar.Opened(reference));
  }

  @Override
  public void wanted(Reference reference) {
    registrar.accept(new Registrar.Wanted(reference));
  }

  private final class Family<C, R> implements MachineFamily<C, R> {
    private final String prefix;

    Family(String prefix) {
      this.prefix = prefix;
    }

    @Override
    public MachineRef<C, R> init(String name) {
      InitChecks.checkMember(prefix, name);
      return groups.open(name).ref();
    }

    @Override
    public CompletionStage<Optional<MachineRef<C, R>>> find(String name, Duration timeout) {
      try {
        InitChecks.checkMember(prefix, name);
      } catch (IllegalArgumentException refused) {
        return CompletableFuture.failedFuture(refused);
      }
      return read(timeout, roster -> groups.openExisting(name).map(Reference::ref));
    }

    @Override
    public CompletionStage<List<String>> names(Duration timeout) {
      return Machines.this.names(prefix, timeout);
    }
  }
}
