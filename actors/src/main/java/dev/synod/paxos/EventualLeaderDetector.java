package dev.synod.paxos;

import dev.synod.paxos.LoggedEpochChange.Trust;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;

/**
 * Ω for one configuration, shared by all groups: seniority among those that can lead.
 *
 * <p>A process stands for leader while it exchanges heartbeats with a majority and can write its
 * disk. Each time it starts to stand it draws a ticket above all that it has heard of, so one that
 * returns or flaps goes to the back of the queue. Everyone chooses the lowest ticket within reach.
 * Tickets depend on connectivity alone, never on choices, so once connectivity settles the most
 * senior process is chosen by all of its neighbours, and they are a majority.
 */
public final class EventualLeaderDetector extends AbstractBehavior<EventualLeaderDetector.Input> {
  private static final long NOT_STANDING = 0;

  /** The ticket of a process that is leaving or cannot write. If all are so, one must still try. */
  private static final long LAST_RESORT = Long.MAX_VALUE - 1;

  public sealed interface Input {}

  /**
   * What one process tells another about itself.
   *
   * @param beat counts up within an incarnation, so that a late heartbeat is ignored
   * @param ticket the sender's place in the queue, or 0 if it does not stand
   * @param choice whom the sender wants as leader
   */
  public record Heartbeat(
      ProcessId sender,
      int configuration,
      long incarnation,
      long beat,
      boolean hearsYou,
      long ticket,
      long highestTicket,
      ProcessId choice)
      implements Input, Message {}

  /** A hint that a process is gone, which spares waiting for its timeout. */
  public record Suspect(ProcessId process) implements Input {}

  /** This process is leaving, and leads only if no other can. */
  public record Resign() implements Input {}

  /** Waiting is costly just now, so the timeouts that have grown count at their first length. */
  public record Hurry() implements Input {}

  private record Tick() implements Input {}

  /** What Ω needs to know of the process that it runs in. */
  public record Host(
      ProcessId self,
      long incarnation,
      Duration heartbeatInterval,
      Duration suspectAfter,
      LongSupplier clock,
      BooleanSupplier canWrite) {}

  private final Host host;
  private final Configuration configuration;
  private final FairLossLink link;
  private final ActorRef<Trust> subscriber;
  private final Map<ProcessId, PeerMonitor> peers = new LinkedHashMap<>();
  private boolean resigned;
  private long beat;
  private long ticket = NOT_STANDING;
  private long highestTicket;
  private ProcessId choice = ProcessId.NOBODY;
  private @Nullable ProcessId trusted;

  /** Heartbeats go straight to the link, so that they wait behind no other actor. */
  public static Behavior<Input> create(
      Host host, Configuration configuration, FairLossLink link, ActorRef<Trust> subscriber) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  timers.startTimerWithFixedDelay(new Tick(), host.heartbeatInterval());
                  return new EventualLeaderDetector(context, host, configuration, link, subscriber)
                      .reconsider(true);
                }));
  }

  private EventualLeaderDetector(
      ActorContext<Input> context,
      Host host,
      Configuration configuration,
      FairLossLink link,
      ActorRef<Trust> subscriber) {
    super(context);
    this.host = host;
    this.configuration = configuration;
    this.link = link;
    this.subscriber = subscriber;
    for (ProcessId voter : configuration.votersExcept(host.self())) {
      peers.put(voter, new PeerMonitor(host.suspectAfter()));
    }
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Heartbeat.class, this::uponHeartbeat)
        .onMessage(Tick.class, tick -> reconsider(true))
        .onMessage(Suspect.class, this::uponSuspect)
        .onMessage(Resign.class, this::uponResign)
        .onMessage(Hurry.class, hurry -> uponHurry())
        .build();
  }

  private Behavior<Input> uponHeartbeat(Heartbeat heartbeat) {
    PeerMonitor peer = peers.get(heartbeat.sender());
    if (peer == null || heartbeat.configuration() != configuration.number()) {
      return this;
    }
    // First notice what has timed out: after a pause, this process must lose its place.
    reconsider(false);
    highestTicket = Math.max(highestTicket, heartbeat.highestTicket());
    return reconsider(peer.hear(heartbeat, host.clock().getAsLong()));
  }

  private Behavior<Input> uponSuspect(Suspect hint) {
    PeerMonitor peer = peers.get(hint.process());
    if (peer != null) {
      peer.suspect();
    }
    return reconsider(false);
  }

  private Behavior<Input> uponHurry() {
    long now = host.clock().getAsLong();
    peers.values().forEach(peer -> peer.checkBaseTimeout(now));
    return reconsider(false);
  }

  private Behavior<Input> uponResign(Resign resign) {
    resigned = true;
    return reconsider(false);
  }

  /** Heartbeats go out at once when there is news, so an election takes round trips, not ticks. */
  private Behavior<Input> reconsider(boolean announce) {
    long now = host.clock().getAsLong();
    peers.values().forEach(peer -> peer.checkTimeout(now));
    long oldTicket = ticket;
    ProcessId oldChoice = choice;
    if (!reachesMajority()) {
      ticket = NOT_STANDING;
    } else if (resigned || !host.canWrite().getAsBoolean()) {
      ticket = LAST_RESORT;
    } else if (ticket == NOT_STANDING || ticket == LAST_RESORT) {
      ticket = ++highestTicket;
    }
    choice = mostSenior();
    trust(choice.equals(host.self()) && !isChosenByMajority() ? ProcessId.NOBODY : choice);
    if (announce || ticket != oldTicket || !choice.equals(oldChoice)) {
      sendHeartbeats();
    }
    return this;
  }

  private boolean reachesMajority() {
    return configuration.isMajority(voter -> voter.equals(host.self()) || viewOf(voter) != null);
  }

  private ProcessId mostSenior() {
    ProcessId senior = ProcessId.NOBODY;
    long lowest = Long.MAX_VALUE;
    for (ProcessId voter : configuration.voters()) {
      long held = ticketOf(voter);
      if (held != NOT_STANDING && held < lowest) {
        senior = voter;
        lowest = held;
      }
    }
    return senior;
  }

  private long ticketOf(ProcessId voter) {
    if (voter.equals(host.self())) {
      return ticket;
    }
    Heartbeat view = viewOf(voter);
    return view == null ? NOT_STANDING : view.ticket();
  }

  /** A process that trusted itself alone would start an epoch, and so unseat a working leader. */
  private boolean isChosenByMajority() {
    return configuration.isMajority(
        voter -> {
          Heartbeat view = viewOf(voter);
          return voter.equals(host.self()) || (view != null && view.choice().equals(host.self()));
        });
  }

  private @Nullable Heartbeat viewOf(ProcessId voter) {
    PeerMonitor peer = peers.get(voter);
    return peer == null ? null : peer.latestIfConnected();
  }

  private void trust(ProcessId leader) {
    if (!leader.equals(trusted)) {
      trusted = leader;
      subscriber.tell(new Trust(configuration, leader));
    }
  }

  private void sendHeartbeats() {
    beat++;
    peers.forEach(
        (voter, peer) ->
            link.send(
                voter,
                new Heartbeat(
                    host.self(),
                    configuration.number(),
                    host.incarnation(),
                    beat,
                    peer.isHeard(),
                    ticket,
                    highestTicket,
                    choice)));
  }
}
