package dev.synod.internal.node;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine.Change;
import dev.synod.internal.membership.RosterMachine.Delete;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * One request to delete a machine. It finds the group of that name, has the roster drop that very
 * group, and waits for the news to spread. Each voter then frees what it holds, in {@link Stacks}.
 */
final class Deletion {
  sealed interface Input {}

  private record Begin() implements Input {}

  private record Found(Roster roster) implements Input {}

  private record Ask(String id) implements Input {}

  private record Answered(String id, boolean decided) implements Input {}

  private record Dropped(Roster roster) implements Input {}

  private record Spread() implements Input {}

  private record TimedOut() implements Input {}

  record Request(String name, long deadline, CompletableFuture<Done> result) {}

  private final ActorContext<Input> context;
  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final Machines machines;
  private final Request request;
  private CompletableFuture<?> step = new CompletableFuture<>();
  private boolean asked;

  static Behavior<Input> create(NodeContext node, Machines machines, Request request) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var deletion = new Deletion(context, timers, node, machines, request);
                  timers.startSingleTimer(new TimedOut(), deletion.timeLeft());
                  context.getSelf().tell(new Begin());
                  return Behaviors.receive(Input.class)
                      .onMessage(
                          Begin.class, begin -> deletion.await(machines.freshRoster(), Found::new))
                      .onMessage(Found.class, deletion::uponFound)
                      .onMessage(Ask.class, deletion::uponAsk)
                      .onMessage(Answered.class, deletion::uponAnswered)
                      .onMessage(Dropped.class, dropped -> deletion.spread(dropped.roster()))
                      .onMessage(Spread.class, deletion::uponSpread)
                      .onMessage(TimedOut.class, deletion::uponTimedOut)
                      .build();
                }));
  }

  private Deletion(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      NodeContext node,
      Machines machines,
      Request request) {
    this.context = context;
    this.timers = timers;
    this.node = node;
    this.machines = machines;
    this.request = request;
  }

  private Behavior<Input> uponFound(Found found) {
    if (machines.isBeingOpened(request.name())) {
      // An earlier init on this node would otherwise take effect after the deletion.
      return later(new Begin());
    }
    Roster roster = node.groups().roster().orElse(found.roster());
    // With no such machine, an earlier attempt may have got this far and no further.
    return roster
        .idOf(request.name())
        .map(id -> uponAsk(new Ask(id)))
        .orElseGet(() -> spread(roster));
  }

  private Behavior<Input> uponAsk(Ask ask) {
    asked = true;
    MachineRef<Change, Long> rosterMachine = node.groups().named(Roster.ROSTER_GROUP).ref();
    return await(
        rosterMachine
            .ask(new Delete(ask.id()), timeLeft())
            .handle((version, failure) -> failure == null)
            .toCompletableFuture(),
        decided -> new Answered(ask.id(), decided));
  }

  private Behavior<Input> uponAnswered(Answered answered) {
    return answered.decided()
        ? await(machines.freshRoster(), Dropped::new)
        : later(new Ask(answered.id()));
  }

  private Behavior<Input> spread(Roster roster) {
    return await(machines.spread(roster.version()), done -> new Spread());
  }

  private Behavior<Input> uponSpread(Spread spread) {
    request.result().complete(Done.done());
    return Behaviors.stopped();
  }

  private Behavior<Input> uponTimedOut(TimedOut timedOut) {
    step.cancel(false);
    String message =
        "The deletion of \"%s\" timed out: %s".formatted(request.name(), machines.silence());
    request
        .result()
        .completeExceptionally(
            asked ? new OutcomeUnknownException(message) : new NotAppliedException(message));
    return Behaviors.stopped();
  }

  private <T> Behavior<Input> await(CompletableFuture<T> next, Function<T, Input> then) {
    step = next;
    ActorRef<Input> self = context.getSelf();
    var unused = next.thenAccept(value -> self.tell(then.apply(value)));
    return Behaviors.same();
  }

  private Behavior<Input> later(Input input) {
    timers.startSingleTimer(input, node.tuning().retransmitAfter());
    return Behaviors.same();
  }

  private Duration timeLeft() {
    return Duration.ofNanos(Math.max(1, request.deadline() - node.peers().now()));
  }
}
