package dev.synod.internal.membership.discovery;

import dev.synod.internal.Tuning;
import dev.synod.internal.membership.discovery.MembershipInput.Probe;
import dev.synod.internal.membership.discovery.MembershipInput.Tick;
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
    return uponProbe(new Probe(Optional.empty(), view -> {}));
  }

  private Behavior<MembershipInput> uponProbe(Probe probe) {
    discovery.greetAll(ProcessId.NOBODY, identity, true, probe.address());
    probe.replyTo().accept(publish());
    return Behaviors.same();
  }

  private Behavior<MembershipInput> uponHello(Hello hello) {
    if (hello.sender().equals(ProcessId.NOBODY)) {
      return Behaviors.same();
    }
    boolean news =
        discovery.hear(identity, hello)
            && hello.confirmed()
            && hello.version() > identity.version()
            && hello.roster().isPresent();
    if (news) {
      identity = identity.after(new VoterIdentity.RosterStored(hello.roster().orElseThrow(), true));
    }
    publish();
    if (news) {
      changed.run();
    }
    return Behaviors.same();
  }

  private Behavior<MembershipInput> uponOutdated(MembershipInput.Outdated outdated) {
    discovery.hearOutdated(outdated.address());
    publish();
    return Behaviors.same();
  }

  private View publish() {
    return discovery.publish(ProcessId.NOBODY, identity, false, discovery.stranded());
  }
}
