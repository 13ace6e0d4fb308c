package dev.synod.paxos;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Stubborn point-to-point links: Cachin, Guerraoui and Rodrigues, Algorithm 2.1, with Stop.
 *
 * <p>Nothing is deduplicated, since repeats are what reaches a process that was down. So the book's
 * Deliver only repeats that of the fair-loss link, which delivers straight to the layer above.
 */
public final class StubbornLinks {
  public sealed interface Input {}

  /** Transmits until stopped, in place of whatever this topic was transmitting to that process. */
  public record Send(Topic topic, ProcessId to, Message message) implements Input {}

  public record Stop(Topic topic, ProcessId to) implements Input {}

  public record StopAll() implements Input {}

  private record Timeout(Send send, Duration waited) implements Input {}

  private record Transmission(Topic topic, ProcessId to) {}

  private final TimerScheduler<Input> timers;
  private final Duration firstWait;
  private final Duration longestWait;
  private final FairLossLink link;

  /** The wait between repeats starts at {@code firstWait}, and doubles up to the longest. */
  public static Behavior<Input> create(
      Duration firstWait, Duration longestWait, FairLossLink link) {
    return Behaviors.withTimers(
        timers -> {
          var links = new StubbornLinks(timers, firstWait, longestWait, link);
          return Behaviors.receive(Input.class)
              .onMessage(Send.class, links::uponSend)
              .onMessage(Stop.class, links::uponStop)
              .onMessage(Timeout.class, links::uponTimeout)
              .onMessage(StopAll.class, links::uponStopAll)
              .build();
        });
  }

  private StubbornLinks(
      TimerScheduler<Input> timers, Duration firstWait, Duration longestWait, FairLossLink link) {
    this.timers = timers;
    this.firstWait = firstWait;
    this.longestWait = longestWait;
    this.link = link;
  }

  private Behavior<Input> uponSend(Send send) {
    return transmit(send, firstWait);
  }

  private Behavior<Input> uponTimeout(Timeout timeout) {
    Duration doubled = timeout.waited().multipliedBy(2);
    return transmit(timeout.send(), Collections.min(List.of(doubled, longestWait)));
  }

  private Behavior<Input> uponStop(Stop stop) {
    timers.cancel(new Transmission(stop.topic(), stop.to()));
    return Behaviors.same();
  }

  private Behavior<Input> uponStopAll(StopAll stop) {
    timers.cancelAll();
    return Behaviors.same();
  }

  private Behavior<Input> transmit(Send send, Duration wait) {
    link.send(send.to(), send.message());
    timers.startSingleTimer(
        new Transmission(send.topic(), send.to()), new Timeout(send, wait), wait);
    return Behaviors.same();
  }
}
