package dev.synod.internal.membership.change;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine.Change;
import dev.synod.internal.membership.RosterMachine.CommitVoters;
import dev.synod.internal.membership.RosterMachine.FinishChange;
import dev.synod.internal.membership.RosterMachine.Register;
import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.machine.MachineRef;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Does what the roster is owed: registers this voter's new machines, and moves a change of voters
 * to its next step. Every voter does so, and a repeat is refused, so no crash leaves one half done.
 */
public final class RosterDriver {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  public sealed interface Input {}

  /** The roster or the machines have changed. */
  public record Check() implements Input {}

  private record Answered(Change change) implements Input {}

  private final ActorContext<Input> context;
  private final TimerScheduler<Input> timers;
  private final Peers directory;
  private final MachineRef<Change, Long> rosterMachine;
  private final Supplier<List<String>> machines;
  private final Supplier<ChangeProgress> readiness;
  private final Set<Change> asked = new HashSet<>();

  public static Behavior<Input> create(
      Peers directory,
      MachineRef<Change, Long> rosterMachine,
      Supplier<List<String>> machines,
      Supplier<ChangeProgress> readiness) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var steward =
                      new RosterDriver(
                          context, timers, directory, rosterMachine, machines, readiness);
                  return Behaviors.receive(Input.class)
                      .onMessage(Check.class, steward::uponCheck)
                      .onMessage(Answered.class, steward::uponAnswered)
                      .build();
                }));
  }

  private RosterDriver(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      Peers directory,
      MachineRef<Change, Long> rosterMachine,
      Supplier<List<String>> machines,
      Supplier<ChangeProgress> readiness) {
    this.context = context;
    this.timers = timers;
    this.directory = directory;
    this.rosterMachine = rosterMachine;
    this.machines = machines;
    this.readiness = readiness;
  }

  private Behavior<Input> uponCheck(Check check) {
    View view = directory.view();
    if (!view.keepsLogs()) {
      return Behaviors.same();
    }
    Roster roster = view.roster().orElseThrow();
    List<String> unregistered =
        machines.get().stream().filter(name -> !roster.groups().containsKey(name)).toList();
    boolean registering = !unregistered.isEmpty() && roster.groups().size() < Roster.MAX_GROUPS;
    if (registering) {
      unregistered.forEach(name -> ask(new Register(name)));
    }
    nextStep(view, roster).ifPresent(this::ask);
    if (registering || roster.target().isPresent()) {
      timers.startSingleTimer(check, directory.settings().tuning().heartbeatInterval());
    }
    return Behaviors.same();
  }

  private Optional<Change> nextStep(View view, Roster roster) {
    Configuration latest = roster.latest();
    if (roster.changing()) {
      return latest.isMajority(v -> readinessOf(view, v).configuration() >= latest.number())
          ? Optional.of(new FinishChange(latest.number()))
          : Optional.empty();
    }
    return roster
        .proposed()
        .filter(target -> target.isMajority(voter -> readinessOf(view, voter).configuration() >= 0))
        .filter(
            target ->
                target.voters().stream()
                    .allMatch(
                        voter ->
                            latest.contains(voter)
                                || (view.knowsRoster(voter)
                                    && readinessOf(view, voter).caughtUp())))
        .map(CommitVoters::new);
  }

  private ChangeProgress readinessOf(View view, ProcessId voter) {
    if (voter.equals(view.self())) {
      return readiness.get();
    }
    Contact contact = view.contacts().get(voter);
    return contact != null && directory.isRecent(contact)
        ? contact.hello().readiness()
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
