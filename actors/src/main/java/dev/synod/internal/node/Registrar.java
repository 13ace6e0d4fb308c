package dev.synod.internal.node;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine.Change;
import dev.synod.internal.membership.RosterMachine.Register;
import dev.synod.internal.node.Reference.Phase;
import dev.synod.machine.MachineRef;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Binds this node's new references, and creates the machines that they find missing. */
final class Registrar {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  sealed interface Input {}

  record Opened(Reference reference) implements Input {}

  record Wanted(Reference reference) implements Input {}

  /** The roster has changed, or this node has another factory. */
  record Review() implements Input {}

  private record Answered(Reference reference) implements Input {}

  private record RosterRead(Reference reference) implements Input {}

  private final ActorContext<Input> context;
  private final Groups groups;
  private final Supplier<CompletionStage<Roster>> freshRoster;
  private final Predicate<Reference> creates;
  private final MachineRef<Change, Long> rosterMachine;

  /** Those whose machine is missing, and is not being asked for. */
  private final Set<Reference> waiting = new LinkedHashSet<>();

  /** {@code creates} says whether this node is to create a reference's machine now. */
  static Behavior<Input> create(
      Groups groups, Supplier<CompletionStage<Roster>> freshRoster, Predicate<Reference> creates) {
    return Behaviors.setup(
        context -> {
          var registrar = new Registrar(context, groups, freshRoster, creates);
          return Behaviors.receive(Input.class)
              .onMessage(Opened.class, opened -> registrar.readRosterFor(opened.reference()))
              .onMessage(Answered.class, answered -> registrar.readRosterFor(answered.reference()))
              .onMessage(RosterRead.class, registrar::uponRosterRead)
              .onMessage(Wanted.class, wanted -> registrar.review(List.of(wanted.reference())))
              .onMessage(Review.class, review -> registrar.review(List.copyOf(registrar.waiting)))
              .build();
        });
  }

  private Registrar(
      ActorContext<Input> context,
      Groups groups,
      Supplier<CompletionStage<Roster>> freshRoster,
      Predicate<Reference> creates) {
    this.context = context;
    this.groups = groups;
    this.freshRoster = freshRoster;
    this.creates = creates;
    rosterMachine = groups.named(Roster.ROSTER_GROUP).ref();
  }

  private Behavior<Input> readRosterFor(Reference reference) {
    if (reference.phase == Phase.OPENING || reference.phase == Phase.MISSING) {
      context.pipeToSelf(freshRoster.get(), (roster, never) -> new RosterRead(reference));
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponRosterRead(RosterRead read) {
    groups.confirm(read.reference());
    waiting.add(read.reference());
    return review(List.of(read.reference()));
  }

  private Behavior<Input> review(List<Reference> references) {
    for (Reference reference : references) {
      if (reference.phase != Phase.MISSING) {
        waiting.remove(reference);
      } else if (reference.machine == null && groups.roster().orElseThrow().isFull()) {
        // Its calls are refused. Unless it is asked for again, it must not take the next free
        // place.
        reference.wanted = false;
      } else if (creates.test(reference) && waiting.remove(reference)) {
        var register = new Register(reference.name, groups.roster().orElseThrow().deletions());
        context.pipeToSelf(
            rosterMachine.ask(register, TIMEOUT), (version, failure) -> new Answered(reference));
      }
    }
    return Behaviors.same();
  }
}
