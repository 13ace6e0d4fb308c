package dev.synod.paxos;

import dev.synod.internal.Tuning;
import java.time.Duration;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Stubborn point-to-point links: Cachin, Guerraoui and Rodrigues, Algorithm 2.1, with Stop.
 *
 * <p>Nothing is deduplicated: repeats are what reaches a process that was down.
 */
public final class StubbornLinks extends AbstractBehavior<StubbornLinks.Input> {

  public sealed interface Input extends Event {}

  /** Transmits until stopped, in place of whatever this topic was transmitting to that process. */
  public record Send(Topic topic, ProcessId to, Message message) implements Input {}

  /** Transmits once: for a reply, which each repeat of its request will cause again. */
  public record SendOnce(ProcessId to, Message message) implements Input {}

  public record Stop(Topic topic, ProcessId to) implements Input {}

  /** ⟨ fll, Deliver ⟩ */
  public record Arrived(Message message) implements Input {}

  private record Timeout(Send send, Duration waited) implements Input {}

  /** ⟨ fll, Send ⟩ */
  public record Transmit(ProcessId to, Message message) implements Event {}

  /** ⟨ sl, Deliver ⟩, and ⟨ sbeb, Deliver ⟩ too, which only repeats it. */
  public record Deliver(Message message) implements Event {}

  private record Transmission(Topic topic, ProcessId to) {}

  private final TimerScheduler<Input> timers;
  private final Tuning tuning;
  private final ActorRef<Transmit> fairLossLink;
  private final ActorRef<Deliver> receiver;

  public static Behavior<Input> create(
      Tuning tuning, ActorRef<Transmit> fairLossLink, ActorRef<Deliver> receiver) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> new StubbornLinks(context, timers, tuning, fairLossLink, receiver)));
  }

  private StubbornLinks(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      Tuning tuning,
      ActorRef<Transmit> fairLossLink,
      ActorRef<Deliver> receiver) {
    super(context);
    this.timers = timers;
    this.tuning = tuning;
    this.fairLossLink = fairLossLink;
    this.receiver = receiver;
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Arrived.class, this::uponArrived)
        .onMessage(SendOnce.class, this::uponSendOnce)
        .onMessage(Send.class, this::uponSend)
        .onMessage(Stop.class, this::uponStop)
        .onMessage(Timeout.class, this::uponTimeout)
        .build();
  }

  private Behavior<Input> uponSend(Send send) {
    return transmit(send, tuning.retransmitAfter());
  }

  private Behavior<Input> uponTimeout(Timeout timeout) {
    return transmit(timeout.send(), tuning.backOff(timeout.waited()));
  }

  private Behavior<Input> uponSendOnce(SendOnce send) {
    fairLossLink.tell(new Transmit(send.to(), send.message()));
    return this;
  }

  private Behavior<Input> uponStop(Stop stop) {
    timers.cancel(new Transmission(stop.topic(), stop.to()));
    return this;
  }

  private Behavior<Input> uponArrived(Arrived arrived) {
    receiver.tell(new Deliver(arrived.message()));
    return this;
  }

  private Behavior<Input> transmit(Send send, Duration wait) {
    fairLossLink.tell(new Transmit(send.to(), send.message()));
    timers.startSingleTimer(
        new Transmission(send.topic(), send.to()), new Timeout(send, wait), wait);
    return this;
  }
}
