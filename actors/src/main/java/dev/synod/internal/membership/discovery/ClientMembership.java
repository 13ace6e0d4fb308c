package dev.synod.internal.membership.discovery;

import dev.synod.internal.Tuning;
import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.discovery.MembershipInput.Probe;
import dev.synod.internal.membership.discovery.MembershipInput.Tick;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.paxos.ProcessId;
import java.util.Optional;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/** A client's knowledge of the roster: learned from the voters, and stored nowhere. */
public final class ClientMembership {
  private final TimerScheduler<MembershipInput> timers;
  private final Peers directory;
  private final Runnable changed;
  private final Discovery greeter;
  private VoterIdentity memory = VoterIdentity.EMPTY;

  /** {@code changed} is called when the view has another roster. */
  public static Behavior<MembershipInput> create(Peers directory, Runnable changed) {
    return Behaviors.withTimers(
        timers -> {
          var client = new ClientMembership(timers, directory, changed);
          client.uponTick(new Tick());
          return Behaviors.receive(MembershipInput.class)
              .onMessage(Hello.class, client::uponHello)
              .onMessage(Tick.class, client::uponTick)
              .onMessage(Probe.class, client::uponProbe)
              .build();
        });
  }

  private ClientMembership(
      TimerScheduler<MembershipInput> timers, Peers directory, Runnable changed) {
    this.timers = timers;
    this.directory = directory;
    this.changed = changed;
    // Its start time tells it from an earlier client at this address.
    greeter = new Discovery(directory, directory.now() | 1, () -> ChangeProgress.NONE);
  }

  private Behavior<MembershipInput> uponTick(Tick tick) {
    Tuning tuning = directory.settings().tuning();
    boolean settled = !directory.leader().equals(ProcessId.NOBODY);
    timers.startSingleTimer(tick, settled ? tuning.progressInterval() : tuning.heartbeatInterval());
    publish();
    return uponProbe(new Probe(Optional.empty()));
  }

  private Behavior<MembershipInput> uponProbe(Probe probe) {
    greeter.greetAll(ProcessId.NOBODY, memory, true, probe.address());
    return Behaviors.same();
  }

  private Behavior<MembershipInput> uponHello(Hello hello) {
    if (hello.sender().equals(ProcessId.NOBODY)) {
      return Behaviors.same();
    }
    boolean news =
        greeter.hear(memory, hello)
            && hello.confirmed()
            && hello.version() > memory.version()
            && hello.roster().isPresent();
    if (news) {
      memory = memory.after(new VoterIdentity.RosterStored(hello.roster().orElseThrow(), true));
    }
    publish();
    if (news) {
      changed.run();
    }
    return Behaviors.same();
  }

  private void publish() {
    greeter.publish(ProcessId.NOBODY, memory, false, greeter.strandedAmongForeigners(memory));
  }
}
