package dev.synod.internal.membership.discovery;

import dev.synod.internal.Tuning;
import dev.synod.internal.membership.discovery.MembershipInput.Probe;
import dev.synod.internal.membership.discovery.MembershipInput.Tick;
import dev.synod.internal.membership.identity.Conflict;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/** A client's knowledge of the roster: learned from the voters, and stored nowhere. */
public final class ClientMembership {
  private final TimerScheduler<MembershipInput> timers;
  private final Peers peers;
  private final Runnable changed;
  private final Discovery discovery;
  private VoterIdentity identity = VoterIdentity.EMPTY;

  /** {@code changed} is called when the view has another roster. */
  public static Behavior<MembershipInput> create(Peers peers, Runnable changed) {
    return Behaviors.withTimers(
        timers -> {
          var client = new ClientMembership(timers, peers, changed);
          client.uponTick(new Tick());
          return Behaviors.receive(MembershipInput.class)
              .onMessage(Hello.class, client::uponHello)
              .onMessage(Tick.class, client::uponTick)
              .onMessage(Probe.class, client::uponProbe)
              .onMessage(MembershipInput.Outdated.class, client::uponOutdated)
              .build();
        });
  }

  private ClientMembership(TimerScheduler<MembershipInput> timers, Peers peers, Runnable changed) {
    this.timers = timers;
    this.peers = peers;
    this.changed = changed;
    // Its start time tells it from an earlier client at this address.
    discovery = new Discovery(peers, peers.now() | 1, List::of);
  }

  private Behavior<MembershipInput> uponTick(Tick tick) {
    Tuning tuning = peers.settings().tuning();
    boolean settled = !peers.leader().equals(ProcessId.NOBODY);
    timers.startSingleTimer(tick, settled ? tuning.progressInterval() : tuning.heartbeatInterval());
    publish();
    return uponProbe(new Probe(Optional.empty(), Optional.empty(), view -> {}));
  }

  private Behavior<MembershipInput> uponProbe(Probe probe) {
    discovery.probe(ProcessId.NOBODY, identity, probe);
    probe.replyTo().accept(publish());
    return Behaviors.same();
  }

  private Behavior<MembershipInput> uponHello(Hello hello) {
    if (hello.sender().equals(ProcessId.NOBODY)) {
      return Behaviors.same();
    }
    Discovery.Sender sender = discovery.hear(identity, hello);
    boolean news =
        sender == Discovery.Sender.FOREIGNER
            ? discovery.hasSuperseded(identity, hello)
            : sender == Discovery.Sender.PEER
                && hello.confirmed()
                && hello.version() > identity.version()
                && hello.roster().isPresent();
    if (news) {
      identity =
          identity.after(
              new VoterIdentity.LineageEntered(hello.lineage(), hello.roster().orElseThrow(), 0));
    }
    if (sender == Discovery.Sender.FOREIGNER) {
      if (news) {
        discovery.forgetContacts();
        discovery.hear(identity, hello);
      } else {
        discovery.complaints().foreign(hello, identity);
      }
    }
    publish();
    if (news) {
      changed.run();
    }
    return Behaviors.same();
  }

  private Behavior<MembershipInput> uponOutdated(MembershipInput.Outdated outdated) {
    discovery.complaints().outdated(outdated.address());
    publish();
    return Behaviors.same();
  }

  private View publish() {
    return discovery.publish(
        ProcessId.NOBODY, identity, Credentials.NONE, discovery.stranded().or(this::conflict));
  }

  /** A fork stops all voters. One that is displaced leaves the others, if there are any. */
  private Optional<String> conflict() {
    List<Optional<Conflict>> reported =
        discovery
            .contacts()
            .all()
            .filter(peers::isRecent)
            .map(c -> c.hello().credentials().conflict())
            .toList();
    return reported.stream()
        .flatMap(Optional::stream)
        .filter(conflict -> conflict.fork() || reported.stream().allMatch(Optional::isPresent))
        .map(Conflict::description)
        .findFirst();
  }
}
