package dev.synod.internal.node;

import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Brings a roster to every node that can be reached, and tells when it has. A deletion needs that
 * twice over. Once a majority has stored the roster, the machine can answer no call again. And once
 * the rest have it, {@code init} makes a new machine wherever it is called.
 *
 * <p>Whoever waits asks the members, and each member answers for the clients that greet it too.
 */
public final class RosterSpread {
  public sealed interface Input {}

  /** Get at least this version of the roster, and say so. */
  public record AskRoster(ProcessId sender, String replyTo, long version)
      implements Input, Message {}

  /** The sender has this version, and so have those of its clients that answer. */
  public record HasRoster(ProcessId sender, String address, long version)
      implements Input, Message {}

  /** A node that is no member has said hello, with this version. */
  record Greeted(String address, long version) implements Input {}

  /** It is pursued until the result is complete, which the asker may make it to give up. */
  record Spread(long version, CompletableFuture<Done> result) implements Input {}

  record RosterChanged() implements Input {}

  private record Repeat() implements Input {}

  /** {@code owesSince} is when it was first asked for a version that it has yet to confirm. */
  private record Client(long version, long heardAt, OptionalLong owesSince) {}

  private record Wait(Spread spread, long since) {}

  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final Peers peers;
  private final Runnable fetchRoster;
  private final Map<String, Client> clients = new TreeMap<>();
  private final Map<String, Long> askers = new TreeMap<>();
  private final Map<ProcessId, Long> confirmed = new HashMap<>();
  private final List<Wait> waits = new ArrayList<>();
  private long announced = -1;
  private long fetchedFor = -1;
  private long fetchedAt;

  static Behavior<Input> create(NodeContext node, Runnable fetchRoster) {
    return Behaviors.withTimers(
        timers -> {
          var spread = new RosterSpread(timers, node, fetchRoster);
          return Behaviors.receive(Input.class)
              .onMessage(Spread.class, spread::uponSpread)
              .onMessage(Repeat.class, spread::uponRepeat)
              .onMessage(AskRoster.class, spread::uponAskRoster)
              .onMessage(HasRoster.class, spread::uponHasRoster)
              .onMessage(Greeted.class, spread::uponGreeted)
              .onMessage(RosterChanged.class, spread::uponRosterChanged)
              .build();
        });
  }

  private RosterSpread(TimerScheduler<Input> timers, NodeContext node, Runnable fetchRoster) {
    this.timers = timers;
    this.node = node;
    this.fetchRoster = fetchRoster;
    peers = node.peers();
  }

  private Behavior<Input> uponSpread(Spread spread) {
    waits.add(new Wait(spread, peers.now()));
    return uponRepeat(new Repeat());
  }

  private Behavior<Input> uponRepeat(Repeat repeat) {
    endWaits();
    View view = peers.view();
    confirmed.keySet().retainAll(view.members());
    OptionalLong version = waits.stream().mapToLong(wait -> wait.spread().version()).max();
    if (version.isPresent()) {
      view.members().stream()
          .filter(member -> !hasConfirmed(member, version.getAsLong()))
          .forEach(member -> peers.send(member, Envelope.NODE, ask(version.getAsLong())));
      timers.startSingleTimer(repeat, node.tuning().retransmitAfter());
    }
    return Behaviors.same();
  }

  private void endWaits() {
    for (Wait wait : waits) {
      if (hasSpread(wait.spread().version(), wait.since())) {
        wait.spread().result().complete(Done.done());
      }
    }
    waits.removeIf(wait -> wait.spread().result().isDone());
  }

  private boolean hasSpread(long version, long since) {
    View view = peers.view();
    Predicate<ProcessId> has = member -> hasConfirmed(member, version);
    boolean byMajority =
        node.groups().roster().orElseThrow().inForce().stream()
            .allMatch(configuration -> configuration.isMajority(has));
    return byMajority
        && (isOverdue(since)
            || view.members().stream().filter(member -> seemsUp(view, member)).allMatch(has));
  }

  private boolean hasConfirmed(ProcessId member, long version) {
    return confirmed.getOrDefault(member, -1L) >= version;
  }

  private boolean seemsUp(View view, ProcessId member) {
    Contact contact = view.contacts().get(member);
    return member.equals(view.self()) || (contact != null && peers.isRecent(contact));
  }

  private boolean isOverdue(long since) {
    return peers.now() - since > node.tuning().suspectAfter().toNanos();
  }

  private Behavior<Input> uponAskRoster(AskRoster ask) {
    askers.merge(ask.replyTo(), ask.version(), Math::max);
    boolean fetchIsDue =
        ask.version() > fetchedFor
            || peers.now() - fetchedAt > node.tuning().retransmitAfter().toNanos();
    if (ask.version() > node.groups().rosterVersion() && fetchIsDue) {
      fetchedFor = ask.version();
      fetchedAt = peers.now();
      fetchRoster.run();
    }
    askClients();
    answerAskers(Optional.of(ask.replyTo()));
    return Behaviors.same();
  }

  private Behavior<Input> uponHasRoster(HasRoster has) {
    if (peers.view().members().contains(has.sender())) {
      confirmed.merge(has.sender(), has.version(), Math::max);
      endWaits();
    } else if (clients.containsKey(has.address())) {
      return uponGreeted(new Greeted(has.address(), has.version()));
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponGreeted(Greeted greeted) {
    Client before = clients.get(greeted.address());
    boolean standsStill = before != null && before.version() >= greeted.version();
    clients.put(
        greeted.address(),
        before != null && standsStill
            ? new Client(before.version(), peers.now(), before.owesSince())
            : new Client(greeted.version(), peers.now(), OptionalLong.empty()));
    if (before == null) {
      forgetSilentClients();
    }
    answerAskers(Optional.empty());
    return Behaviors.same();
  }

  private Behavior<Input> uponRosterChanged(RosterChanged changed) {
    askClients();
    answerAskers(Optional.empty());
    return Behaviors.same();
  }

  private void askClients() {
    forgetSilentClients();
    long wanted = askers.values().stream().mapToLong(version -> version).max().orElse(-1);
    long version = Math.min(wanted, node.groups().rosterVersion());
    clients.replaceAll(
        (address, client) -> {
          if (client.version() >= version) {
            return client;
          }
          peers.send(address, Envelope.NODE, ask(version));
          long since = client.owesSince().orElse(peers.now());
          return new Client(client.version(), client.heardAt(), OptionalLong.of(since));
        });
  }

  private void forgetSilentClients() {
    long heardSince = peers.now() - 3 * node.tuning().progressInterval().toNanos();
    boolean member = peers.view().keepsLogs();
    clients
        .values()
        .removeIf(
            client ->
                !member
                    || client.heardAt() - heardSince < 0
                    || client.owesSince().stream().anyMatch(this::isOverdue));
  }

  /** All hear of each step forward, and one who has just asked hears in any case. */
  private void answerAskers(Optional<String> asker) {
    if (askers.isEmpty()) {
      return;
    }
    long version =
        clients.values().stream()
            .mapToLong(Client::version)
            .reduce(node.groups().rosterVersion(), Math::min);
    var answer = new HasRoster(peers.view().self(), peers.settings().address(), version);
    askers.forEach(
        (address, wanted) -> {
          if (version > announced || version >= wanted || asker.equals(Optional.of(address))) {
            peers.send(address, Envelope.NODE, answer);
          }
        });
    announced = version;
    askers.values().removeIf(wanted -> version >= wanted);
  }

  private AskRoster ask(long version) {
    return new AskRoster(peers.view().self(), peers.settings().address(), version);
  }
}
