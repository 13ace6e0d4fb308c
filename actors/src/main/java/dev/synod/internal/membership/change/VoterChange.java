package dev.synod.internal.membership.change;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine;
import dev.synod.internal.membership.RosterMachine.Change;
import dev.synod.internal.membership.RosterMachine.ProposeVoters;
import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * One call to add, replace or remove a voter. It finds the newcomer's disk, refuses what would
 * leave no live majority, proposes the change, and waits for the {@link RosterDriver}s to finish
 * it.
 */
public final class VoterChange {
  public enum Kind {
    ADD,
    REPLACE,
    REMOVE
  }

  /**
   * What the caller asked for.
   *
   * @param address where to look for the newcomer, beside the addresses already known
   */
  public record Request(
      Kind kind,
      String id,
      Optional<String> address,
      long deadline,
      CompletableFuture<Done> result) {}

  private sealed interface Input {}

  private record Tick() implements Input {}

  private record Viewed(View view) implements Input {}

  private record Answered(@Nullable Long version, @Nullable Throwable failure) implements Input {}

  private final ActorContext<Input> context;
  private final TimerScheduler<Input> timers;
  private final Request request;
  private final Peers peers;
  private final MachineRef<Change, Long> rosterMachine;
  private final Consumer<MembershipInput> membership;

  /** Only a process that answers what was asked after this counts as alive. */
  private long askedAt;

  private String obstacle = "no voter has answered";
  private @Nullable Configuration proposed;
  private long proposedInVersion = Long.MAX_VALUE;
  private boolean mayBeProposed;

  public static Behavior<?> create(
      Request request,
      Peers peers,
      MachineRef<Change, Long> rosterMachine,
      Consumer<MembershipInput> membership) {
    return Behaviors.<Input>setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  var change =
                      new VoterChange(context, timers, request, peers, rosterMachine, membership);
                  context.getSelf().tell(new Tick());
                  return Behaviors.receive(Input.class)
                      .onMessage(Tick.class, change::uponTick)
                      .onMessage(Viewed.class, viewed -> change.uponView(viewed.view()))
                      .onMessage(Answered.class, change::uponAnswered)
                      .build();
                }));
  }

  private VoterChange(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      Request request,
      Peers peers,
      MachineRef<Change, Long> rosterMachine,
      Consumer<MembershipInput> membership) {
    this.context = context;
    this.timers = timers;
    this.request = request;
    this.peers = peers;
    this.rosterMachine = rosterMachine;
    this.membership = membership;
    askedAt = peers.now();
  }

  private Behavior<Input> uponTick(Tick tick) {
    long left = request.deadline() - peers.now();
    if (left <= 0) {
      return giveUp(obstacle);
    }
    long interval = peers.settings().tuning().heartbeatInterval().toNanos();
    timers.startSingleTimer(tick, Duration.ofNanos(Math.min(left, interval)));
    Optional<String> configured = Optional.ofNullable(peers.settings().voters().get(request.id()));
    ActorRef<Input> mailbox = context.getSelf();
    membership.accept(
        new MembershipInput.Probe(
            request.address().or(() -> configured),
            Optional.empty(),
            view -> mailbox.tell(new Viewed(view))));
    return Behaviors.same();
  }

  private Behavior<Input> uponView(View view) {
    if (view.roster().isEmpty()) {
      return Behaviors.same();
    }
    Roster roster = view.roster().get();
    if (proposed != null) {
      return follow(roster, proposed);
    }
    if (roster.changing() || view.lineage().governs(roster.latest())) {
      obstacle = "another change of voters is under way";
      askedAt = peers.now();
      return Behaviors.same();
    }
    return request.kind() == Kind.REMOVE ? remove(view, roster) : admit(view, roster);
  }

  private Behavior<Input> remove(View view, Roster roster) {
    // Proposing the present voters withdraws a proposal that would add this one later.
    if (listed(roster.latest()).isPresent()
        || roster.proposed().flatMap(this::listed).isPresent()) {
      return propose(view, roster, Optional.empty());
    }
    if (roster.configurations().stream().noneMatch(old -> listed(old).isPresent())) {
      return refuse("it is not one of the voters " + roster.latest().voters());
    }
    return isCurrent(view, roster) ? finish(null) : Behaviors.same();
  }

  private Behavior<Input> admit(View view, Roster roster) {
    Optional<ProcessId> old = listed(roster.latest());
    if (request.kind() == Kind.REPLACE && old.isEmpty()) {
      return refuse("it is not one of the voters " + roster.latest().voters());
    }
    List<ProcessId> running =
        Stream.concat(Stream.of(view.self()), view.contacts().keySet().stream())
            .filter(process -> process.name().equals(request.id()) && isAlive(view, process))
            .toList();
    Optional<ProcessId> newcomer =
        running.stream().filter(process -> !roster.latest().contains(process)).findFirst();
    if (newcomer.isPresent()) {
      return request.kind() == Kind.ADD && old.isPresent()
          ? refuse("that id is taken by another disk; use replaceVoter")
          : propose(view, roster, newcomer);
    }
    if (!running.isEmpty()
        && roster.proposed().filter(next -> !listed(next).equals(old)).isPresent()
        && hasListenedLongEnough()) {
      // A proposal is pending that would take this voter out again.
      return propose(view, roster, old);
    }
    obstacle =
        "no node with that id has answered%s. Start it on an empty directory, with the present voters in synod.voters"
            .formatted(request.address().map(address -> " at " + address).orElse(""));
    // It already votes with the disk that it has, as after an earlier call that timed out.
    return !running.isEmpty() && hasListenedLongEnough() && isCurrent(view, roster)
        ? finish(null)
        : Behaviors.same();
  }

  private Behavior<Input> propose(View view, Roster roster, Optional<ProcessId> newcomer) {
    Configuration current = roster.latest();
    var staying = current.voters().stream().filter(voter -> !voter.name().equals(request.id()));
    var target =
        new Configuration(current.number() + 1, Stream.concat(staying, newcomer.stream()).toList());
    for (Configuration needed : List.of(current, target)) {
      if (!needed.isMajority(voter -> isAlive(view, voter))) {
        obstacle =
            "there would be no live majority: of the voters %s, only %s answered. If half are lost for good, run: synod voters repair --lost ID"
                .formatted(
                    needed.voters(),
                    needed.voters().stream().filter(v -> isAlive(view, v)).toList());
        return hasListenedLongEnough() ? refuse(obstacle) : Behaviors.same();
      }
    }
    proposed = target;
    obstacle = "the voters have not answered";
    var addresses = new TreeMap<String, String>();
    newcomer.ifPresent(process -> addresses.put(process.name(), addressOf(view, process)));
    Duration left = Duration.ofNanos(Math.max(1, request.deadline() - peers.now()));
    context.pipeToSelf(
        rosterMachine.ask(new ProposeVoters(target, addresses), left), Answered::new);
    return Behaviors.same();
  }

  private Behavior<Input> uponAnswered(Answered answer) {
    Long version = answer.version();
    if (version != null && version != RosterMachine.REFUSED) {
      proposedInVersion = version;
      obstacle = "it is still under way, and finishes by itself";
    } else {
      mayBeProposed |= answer.failure() instanceof OutcomeUnknownException;
      proposed = null;
    }
    return Behaviors.same();
  }

  private Behavior<Input> follow(Roster roster, Configuration target) {
    if (roster.target().equals(Optional.of(target))) {
      return Behaviors.same();
    }
    if (roster.configurations().contains(target)) {
      return finish(null);
    }
    if (roster.version() < proposedInVersion) {
      return Behaviors.same();
    }
    proposed = null;
    return refuse("a later change of voters took its place");
  }

  private Optional<ProcessId> listed(Configuration configuration) {
    return configuration.voters().stream().filter(v -> v.name().equals(request.id())).findFirst();
  }

  private boolean isAlive(View view, ProcessId process) {
    Contact contact = view.contacts().get(process);
    return process.equals(view.self())
        ? !view.own().copy()
        : contact != null && contact.answeredSince(askedAt);
  }

  /** Whether a majority has just said that it knows no later roster. */
  private boolean isCurrent(View view, Roster roster) {
    return roster
        .latest()
        .isMajority(
            voter -> {
              Contact contact = view.contacts().get(voter);
              return isAlive(view, voter)
                  && (contact == null || contact.hello().version() <= roster.version());
            });
  }

  private boolean hasListenedLongEnough() {
    return peers.now() - askedAt > 3 * peers.settings().tuning().suspectAfter().toNanos();
  }

  private String addressOf(View view, ProcessId process) {
    return process.equals(view.self())
        ? peers.settings().address()
        : Objects.requireNonNull(view.addressOf(process));
  }

  private Behavior<Input> giveUp(String reason) {
    mayBeProposed |= proposed != null;
    return refuse(reason);
  }

  private Behavior<Input> refuse(String reason) {
    String verb = request.kind().name().toLowerCase(Locale.ROOT);
    String message = "Could not %s voter %s: %s".formatted(verb, request.id(), reason);
    return finish(
        mayBeProposed ? new OutcomeUnknownException(message) : new NotAppliedException(message));
  }

  private Behavior<Input> finish(@Nullable RuntimeException failure) {
    if (failure == null) {
      request.result().complete(Done.done());
    } else {
      request.result().completeExceptionally(failure);
    }
    return Behaviors.stopped();
  }
}
