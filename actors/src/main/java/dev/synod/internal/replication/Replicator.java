package dev.synod.internal.replication;

import dev.synod.internal.Tuning;
import dev.synod.internal.replication.ReadIndexMessage.AskReadIndex;
import dev.synod.internal.replication.ReadIndexMessage.ConfirmEpoch;
import dev.synod.internal.replication.ReadIndexMessage.EpochConfirmed;
import dev.synod.paxos.EpochMessage.Decided;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.Notice;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornBroadcast;
import dev.synod.paxos.StubbornBroadcast.Broadcast;
import dev.synod.paxos.StubbornBroadcast.Stop;
import dev.synod.paxos.StubbornLinks;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the stubborn broadcast under epoch consensus. To that layer it is a broadcast that
 * is sometimes slow. Seeing all that a leader sends, it keeps the {@link Followers} in their
 * windows, and finds read indexes in {@link ReadRounds}.
 */
public final class Replicator {
  private static final Duration ANNOUNCE_DELAY = Duration.ofMillis(20);
  private static final int MAX_WAITING_READS = 4096;
  private static final long HALTED = -1;

  public sealed interface Input
      permits Requested, Noticed, Urgent, Reached, Spare, AnnounceDue, ReadIndexMessage {}

  /** What epoch consensus asks of its broadcast. */
  public record Requested(StubbornBroadcast.Input request) implements Input {}

  public record Noticed(Notice notice) implements Input {}

  /** Another process waits for the decision of this slot, which is about to be proposed. */
  public record Urgent(long slot) implements Input {}

  /** That process has all decisions up to this slot. */
  record Reached(ProcessId process, long slot) implements Input {}

  /** Whether that process is to be sent nothing unless a majority needs it. */
  record Spare(ProcessId process, boolean spared) implements Input {}

  private record AnnounceDue() implements Input {}

  private record Leadership(Followers followers, ReadRounds reads) {}

  private final TimerScheduler<Input> timers;
  private final Tuning tuning;
  private final Outbox outbox;
  private final Set<AskReadIndex> waitingReads = new LinkedHashSet<>();
  private long ets = HALTED;
  private @Nullable Leadership leadership;
  private long urgentThrough;

  /** The stubborn links are its own: it stops all their transmissions when an epoch ends. */
  public static Behavior<Input> create(
      ProcessId self, Tuning tuning, FairLossLink link, ActorRef<StubbornLinks.Input> stubborn) {
    return Behaviors.withTimers(
        timers -> new Replicator(timers, tuning, new Outbox(self, link, stubborn)).behavior());
  }

  private Replicator(TimerScheduler<Input> timers, Tuning tuning, Outbox outbox) {
    this.timers = timers;
    this.tuning = tuning;
    this.outbox = outbox;
  }

  private Behavior<Input> behavior() {
    return Behaviors.receive(Input.class)
        .onMessage(Requested.class, requested -> uponRequest(requested.request()))
        .onMessage(Urgent.class, this::uponUrgent)
        .onMessage(Reached.class, r -> ifLeading(l -> l.followers().reached(r.process(), r.slot())))
        .onMessage(Spare.class, s -> ifLeading(l -> l.followers().spare(s.process(), s.spared())))
        .onMessage(AnnounceDue.class, due -> ifLeading(l -> l.followers().announce()))
        .onMessage(AskReadIndex.class, this::uponAskReadIndex)
        .onMessage(ConfirmEpoch.class, this::uponConfirmEpoch)
        .onMessage(EpochConfirmed.class, this::uponEpochConfirmed)
        .onMessage(Noticed.class, noticed -> uponNotice(noticed.notice()))
        .build();
  }

  private Behavior<Input> uponRequest(StubbornBroadcast.Input request) {
    if (request instanceof Broadcast broadcast) {
      return uponBroadcast(broadcast);
    }
    if (request instanceof Stop stop) {
      return uponStop(stop);
    }
    ets = HALTED;
    leadership = null;
    outbox.stubborn().tell(new StubbornLinks.StopAll());
    return Behaviors.same();
  }

  private Behavior<Input> uponBroadcast(Broadcast broadcast) {
    if (broadcast.message() instanceof Write write) {
      return ifLeading(
          leader -> {
            leader.reads().written(write.value());
            leader.followers().write(write, write.slot() <= urgentThrough);
          });
    }
    if (broadcast.message() instanceof Decided decided) {
      return ifLeading(leader -> leader.followers().decided(decided, urgentThrough));
    }
    broadcast.to().forEach(to -> outbox.repeat(broadcast.topic(), to, broadcast.message()));
    return Behaviors.same();
  }

  /** The leader stops a WRITE to each process that accepts it. */
  private Behavior<Input> uponStop(Stop stop) {
    for (ProcessId process : stop.to()) {
      if (!stop.topic().isWrite()) {
        outbox.stop(stop.topic(), process);
      } else if (leadership != null) {
        leadership.followers().accepted(process, stop.topic().slot());
      }
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponUrgent(Urgent urgent) {
    urgentThrough = urgent.slot();
    return Behaviors.same();
  }

  private Behavior<Input> uponNotice(Notice notice) {
    if (notice instanceof Notice.Running running) {
      ets = running.ets();
    } else if (notice instanceof Notice.Leading leading) {
      var followers = new Followers(leading, outbox, tuning, this::announceSoon);
      leadership = new Leadership(followers, new ReadRounds(leading, outbox));
      urgentThrough = leading.nextSlot() - 1;
      followers.announce();
      startRound(leadership);
    }
    return Behaviors.same();
  }

  /** Requests that arrive during one round, or before this process leads, share the next. */
  private Behavior<Input> uponAskReadIndex(AskReadIndex request) {
    if (waitingReads.size() < MAX_WAITING_READS) {
      waitingReads.add(request);
    }
    return ifLeading(this::startRound);
  }

  /**
   * Epoch consensus sends StopAll here before it stores a later promise. A mailbox keeps its order,
   * so a request that is read before that StopAll arrived before the promise.
   */
  private Behavior<Input> uponConfirmEpoch(ConfirmEpoch request) {
    if (request.ets() == ets) {
      outbox.once(request.sender(), new EpochConfirmed(outbox.self(), ets, request.round()));
      outbox.once(outbox.self(), new Decided(request.sender(), ets, request.decided()));
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponEpochConfirmed(EpochConfirmed answer) {
    return ifLeading(
        leader -> {
          leader.reads().uponConfirmed(answer);
          startRound(leader);
        });
  }

  private void startRound(Leadership leader) {
    if (!waitingReads.isEmpty() && leader.reads().canStart()) {
      // The replicas that asked will wait for every chosen slot.
      leader.followers().announce();
      leader.reads().start(List.copyOf(waitingReads), leader.followers().chosen());
      waitingReads.clear();
    }
  }

  private void announceSoon() {
    if (!timers.isTimerActive(new AnnounceDue())) {
      timers.startSingleTimer(new AnnounceDue(), ANNOUNCE_DELAY);
    }
  }

  private Behavior<Input> ifLeading(Consumer<Leadership> step) {
    if (leadership != null) {
      step.accept(leadership);
    }
    return Behaviors.same();
  }
}
