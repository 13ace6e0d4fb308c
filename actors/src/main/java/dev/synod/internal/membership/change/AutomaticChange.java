package dev.synod.internal.membership.change;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine.ProposeVoters;
import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The changes of voters that need no operator: a successor gets the vote of a process that has
 * fallen silent, and voters that have regrouped become an ordinary configuration.
 *
 * <p>Each is a change like any other, which the present voters decide. So a wrong guess may cost a
 * voter its place, but never a decision.
 */
record AutomaticChange(Peers peers, View view, Roster roster) {
  /** Cheap enough to ask of every view. */
  static boolean mayBeDue(View view) {
    return view.contacts().values().stream().anyMatch(c -> c.hello().credentials().successor());
  }

  Optional<ProposeVoters> proposal() {
    Configuration latest = roster.latest();
    List<ProcessId> acting = view.lineage().acting(latest).voters();
    var voters = new ArrayList<ProcessId>();
    var addresses = new TreeMap<String, String>();
    for (ProcessId voter : latest.voters()) {
      Optional<Hello> successor =
          view.heard()
              .successorOf(voter, peers)
              .filter(any -> isSilent(voter) || !acting.contains(voter));
      if (successor.isEmpty() && !acting.contains(voter) && !isSilent(voter)) {
        // Its successor may have yet to be heard in this lineage.
        return Optional.empty();
      }
      successor.ifPresent(hello -> addresses.put(voter.name(), hello.address()));
      successor
          .map(Hello::sender)
          .or(() -> Optional.of(voter).filter(acting::contains))
          .ifPresent(voters::add);
    }
    var target = new Configuration(latest.number() + 1, voters);
    boolean wanted = view.lineage().governs(latest) || !addresses.isEmpty();
    boolean due =
        roster
            .proposed()
            .map(pending -> (wanted && isStuck(pending)) || isInVain(pending))
            .orElse(wanted);
    return due && !roster.proposed().equals(Optional.of(target))
        ? Optional.of(new ProposeVoters(target, addresses))
        : Optional.empty();
  }

  /** Whether it would give the vote of a running voter to a node that took that one for gone. */
  boolean unseatsAnOriginal(Configuration target) {
    return newcomers(target)
        .anyMatch(newcomer -> isSuccessor(newcomer) && predecessorRuns(newcomer));
  }

  /** A proposal that can finish is never displaced, so that an operator's is not either. */
  private boolean isStuck(Configuration pending) {
    return newcomers(pending).anyMatch(this::isSilent)
        || !pending.isMajority(voter -> !isSilent(voter));
  }

  /** The newcomer has gone, and the voter that it was to replace is back. */
  private boolean isInVain(Configuration pending) {
    return newcomers(pending).anyMatch(newcomer -> isSilent(newcomer) && predecessorRuns(newcomer));
  }

  private boolean isSuccessor(ProcessId process) {
    Contact contact = view.contacts().get(process);
    return (contact == null ? view.own() : contact.hello().credentials()).successor();
  }

  private boolean predecessorRuns(ProcessId newcomer) {
    return roster.latest().voters().stream()
        .anyMatch(voter -> voter.name().equals(newcomer.name()) && runs(voter));
  }

  private Stream<ProcessId> newcomers(Configuration pending) {
    return pending.voters().stream().filter(voter -> !roster.latest().contains(voter));
  }

  private boolean runs(ProcessId process) {
    Contact contact = view.contacts().get(process);
    return process.equals(view.self()) || (contact != null && peers.isRecent(contact));
  }

  private boolean isSilent(ProcessId process) {
    return !process.equals(view.self()) && view.heard().isSilent(process, peers);
  }
}
