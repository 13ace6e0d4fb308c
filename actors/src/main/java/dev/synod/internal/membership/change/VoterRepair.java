package dev.synod.internal.membership.change;

import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Attestation;
import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.Credentials;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.Regrouping;
import dev.synod.internal.membership.discovery.View;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * One call to repair the voters. It checks what can be checked of the operator's word, passes it to
 * those who are left, and waits until they have regrouped and become an ordinary configuration.
 */
public final class VoterRepair {
  /** The ids of the voters that are lost for good. */
  public record Request(Set<String> lost, long deadline, CompletableFuture<Done> result) {}

  private sealed interface Input {}

  private record Tick() implements Input {}

  private record Viewed(View view) implements Input {}

  private final ActorRef<Input> mailbox;
  private final TimerScheduler<Input> timers;
  private final Request request;
  private final Peers peers;
  private final Consumer<MembershipInput> membership;
  private final long askedAt;
  private String obstacle = "no voter has answered";

  /** What is being said, and of which lineage. */
  private Optional<Attestation> attestation = Optional.empty();

  private OptionalLong attestedIn = OptionalLong.empty();

  public static Behavior<?> create(
      Request request, Peers peers, Consumer<MembershipInput> membership) {
    return Behaviors.<Input>setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var repair =
                      new VoterRepair(context.getSelf(), timers, request, peers, membership);
                  context.getSelf().tell(new Tick());
                  return Behaviors.receive(Input.class)
                      .onMessage(Tick.class, repair::uponTick)
                      .onMessage(Viewed.class, viewed -> repair.uponView(viewed.view()))
                      .build();
                }));
  }

  private VoterRepair(
      ActorRef<Input> mailbox,
      TimerScheduler<Input> timers,
      Request request,
      Peers peers,
      Consumer<MembershipInput> membership) {
    this.mailbox = mailbox;
    this.timers = timers;
    this.request = request;
    this.peers = peers;
    this.membership = membership;
    askedAt = peers.now();
  }

  private Behavior<Input> uponTick(Tick tick) {
    long left = request.deadline() - peers.now();
    if (left <= 0) {
      return refuse(obstacle);
    }
    long interval = peers.settings().tuning().heartbeatInterval().toNanos();
    timers.startSingleTimer(tick, Duration.ofNanos(Math.min(left, interval)));
    membership.accept(
        new MembershipInput.Probe(
            Optional.empty(), attestation, view -> mailbox.tell(new Viewed(view))));
    return Behaviors.same();
  }

  private Behavior<Input> uponView(View view) {
    attestation = Optional.empty();
    if (view.roster().isEmpty()) {
      return Behaviors.same();
    }
    Roster roster = view.roster().get();
    Lineage lineage = view.lineage();
    List<ProcessId> voters = lineage.voters(roster);
    List<ProcessId> lost =
        voters.stream().filter(voter -> request.lost().contains(voter.name())).toList();
    List<ProcessId> left = voters.stream().filter(voter -> !lost.contains(voter)).toList();
    if (attestedIn.isPresent() && attestedIn.getAsLong() != lineage.id()) {
      obstacle = "it is still under way, and finishes by itself";
      return lineage.governs(roster.inForce().get(0)) ? Behaviors.same() : finish();
    }
    for (String id : request.lost()) {
      if (roster.configurations().stream()
          .flatMap(c -> c.voters().stream())
          .noneMatch(v -> v.name().equals(id))) {
        return refuse("%s is not one of the voters %s".formatted(id, voters));
      }
    }
    // Long enough for a voter that runs to have answered.
    if (peers.now() - askedAt <= 3 * peers.settings().tuning().suspectAfter().toNanos()) {
      obstacle = "the time was too short to hear from all voters";
      return Behaviors.same();
    }
    List<ProcessId> running =
        lost.stream().filter(voter -> original(view, voter).isPresent()).toList();
    if (!running.isEmpty()) {
      return refuse("%s answered, and so cannot be lost. Stop it first".formatted(running));
    }
    boolean forked =
        left.stream()
            .flatMap(voter -> original(view, voter).stream())
            .anyMatch(Credentials::knowsOfAFork);
    if (!Regrouping.suffice(roster, left::contains, forked)) {
      return refuse(
          "only %s would be left of %s, and fewer than half may lack acknowledged writes. Restore a backup"
              .formatted(left, voters));
    }
    boolean conflict =
        left.stream()
            .flatMap(voter -> original(view, voter).stream())
            .anyMatch(c -> c.conflict().isPresent());
    if (!conflict
        && lineage.acting(roster).stream()
            .allMatch(c -> c.isMajority(voter -> original(view, voter).isPresent()))) {
      return lost.isEmpty()
          ? finish()
          : refuse("a majority is intact, so remove or replace %s instead".formatted(lost));
    }
    List<ProcessId> silent =
        left.stream()
            .filter(
                voter ->
                    !voter.equals(view.self())
                        && original(view, voter).isEmpty()
                        && answer(view.heard().copies().get(voter)).isEmpty()
                        && !hasSuccessorWithItsLogs(view, voter))
            .toList();
    if (!silent.isEmpty()) {
      obstacle =
          "%s did not answer. It takes every voter that is not lost, so start it or name it too"
              .formatted(silent);
      return attestedIn.isPresent() ? Behaviors.same() : refuse(obstacle);
    }
    attestation = Optional.of(new Attestation(lineage.id(), lost));
    attestedIn = OptionalLong.of(lineage.id());
    obstacle = "the voters %s have not all heard from each other".formatted(left);
    return Behaviors.same();
  }

  private boolean hasSuccessorWithItsLogs(View view, ProcessId voter) {
    return Stream.concat(Stream.of(view.self()), view.contacts().keySet().stream())
        .filter(process -> process.name().equals(voter.name()))
        .flatMap(process -> original(view, process).stream())
        .anyMatch(successor -> successor.formerDisk() == voter.disk());
  }

  private Optional<Credentials> original(View view, ProcessId voter) {
    return voter.equals(view.self())
        ? Optional.of(view.own()).filter(own -> !own.copy())
        : answer(view.contacts().get(voter));
  }

  private Optional<Credentials> answer(@Nullable Contact contact) {
    return Optional.ofNullable(contact)
        .filter(c -> c.answeredSince(askedAt) && peers.isRecent(c))
        .map(c -> c.hello().credentials());
  }

  private Behavior<Input> refuse(String reason) {
    String message = "Could not repair the voters: " + reason;
    request
        .result()
        .completeExceptionally(
            attestedIn.isPresent()
                ? new OutcomeUnknownException(message)
                : new NotAppliedException(message));
    return Behaviors.stopped();
  }

  private Behavior<Input> finish() {
    request.result().complete(Done.done());
    return Behaviors.stopped();
  }
}
