package dev.synod.internal.membership.change;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine.Change;
import dev.synod.internal.membership.RosterMachine.CommitVoters;
import dev.synod.internal.membership.RosterMachine.FinishChange;
import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.machine.MachineRef;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Moves a change of voters to its next step. Every voter does so, and a repeat is refused, so no
 * crash leaves one half done.
 */
public final class RosterDriver {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  public sealed interface Input {}

  /** The latest view, and how far this node's own groups have come. */
  public record Observed(View view, ChangeProgress own) implements Input {}

  private record Check() implements Input {}

  private record Answered(Change change) implements Input {}

  private final ActorContext<Input> context;
  private final TimerScheduler<Input> timers;
  private final Peers peers;
  private final MachineRef<Change, Long> rosterMachine;
  private final Set<Change> asked = new HashSet<>();
  private Observed observed = new Observed(View.UNKNOWN, ChangeProgress.NONE);

  public static Behavior<Input> create(Peers peers, MachineRef<Change, Long> rosterMachine) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var driver = new RosterDriver(context, timers, peers, rosterMachine);
                  return Behaviors.receive(Input.class)
                      .onMessage(Observed.class, driver::uponObserved)
                      .onMessage(Check.class, check -> driver.check())
                      .onMessage(Answered.class, driver::uponAnswered)
                      .build();
                }));
  }

  private RosterDriver(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      Peers peers,
      MachineRef<Change, Long> rosterMachine) {
    this.context = context;
    this.timers = timers;
    this.peers = peers;
    this.rosterMachine = rosterMachine;
  }

  private Behavior<Input> uponObserved(Observed latest) {
    boolean newRoster = !latest.view().roster().equals(observed.view().roster());
    observed = latest;
    // Otherwise the timer is set, if anything is owed.
    return newRoster
            || (!timers.isTimerActive(new Check()) && AutomaticChange.mayBeDue(latest.view()))
        ? check()
        : Behaviors.same();
  }

  private Behavior<Input> check() {
    View view = observed.view();
    if (!view.keepsLogs()) {
      return Behaviors.same();
    }
    Roster roster = view.roster().orElseThrow();
    nextStep(view, roster).ifPresent(this::ask);
    if (roster.target().isPresent() || view.lineage().governs(roster.latest())) {
      timers.startSingleTimer(new Check(), peers.settings().tuning().heartbeatInterval());
    }
    return Behaviors.same();
  }

  private Optional<Change> nextStep(View view, Roster roster) {
    Configuration latest = roster.latest();
    if (roster.changing()) {
      return view.lineage()
              .acting(latest)
              .isMajority(v -> progressOf(view, v).configuration() >= latest.number())
          ? Optional.of(new FinishChange(latest.number()))
          : Optional.empty();
    }
    var automatic = new AutomaticChange(peers, view, roster);
    // A voter that reaches no majority would take everyone for silent.
    Optional<? extends Change> proposal =
        peers.trusted().equals(ProcessId.NOBODY) ? Optional.empty() : automatic.proposal();
    if (proposal.isPresent()) {
      return Optional.of(proposal.get());
    }
    return roster
        .proposed()
        .filter(target -> !automatic.unseatsAnOriginal(target))
        .filter(target -> target.isMajority(voter -> progressOf(view, voter).configuration() >= 0))
        .filter(
            target ->
                target.voters().stream()
                    .allMatch(
                        voter ->
                            latest.contains(voter)
                                || (view.knowsRoster(voter) && progressOf(view, voter).caughtUp())))
        .map(CommitVoters::new);
  }

  private ChangeProgress progressOf(View view, ProcessId voter) {
    if (voter.equals(view.self())) {
      return observed.own();
    }
    Contact contact = view.contacts().get(voter);
    return contact != null && peers.isRecent(contact)
        ? contact.hello().progress()
        : ChangeProgress.NONE;
  }

  private void ask(Change change) {
    if (asked.add(change)) {
      context.pipeToSelf(
          rosterMachine.ask(change, TIMEOUT), (version, failure) -> new Answered(change));
    }
  }

  private Behavior<Input> uponAnswered(Answered answered) {
    asked.remove(answered.change());
    return Behaviors.same();
  }
}
