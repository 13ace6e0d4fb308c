package dev.synod.paxos;

import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Stubborn best-effort broadcast: Cachin, Guerraoui and Rodrigues, Algorithm 3.6, with Stop.
 *
 * <p>A request names its recipients, because the voters change. The book's Deliver only repeats
 * that of the link below, so a message goes from the link straight to the layer that it is for.
 */
public final class StubbornBroadcast {

  public sealed interface Input {}

  public record Broadcast(Topic topic, List<ProcessId> to, Message message) implements Input {}

  public record Stop(Topic topic, List<ProcessId> to) implements Input {}

  public record StopAll() implements Input {}

  private final ActorRef<StubbornLinks.Input> links;

  public static Behavior<Input> create(ActorRef<StubbornLinks.Input> links) {
    var broadcast = new StubbornBroadcast(links);
    return Behaviors.receive(Input.class)
        .onMessage(Broadcast.class, broadcast::uponBroadcast)
        .onMessage(Stop.class, broadcast::uponStop)
        .onMessage(StopAll.class, broadcast::uponStopAll)
        .build();
  }

  private StubbornBroadcast(ActorRef<StubbornLinks.Input> links) {
    this.links = links;
  }

  private Behavior<Input> uponBroadcast(Broadcast request) {
    for (ProcessId process : request.to()) {
      links.tell(new StubbornLinks.Send(request.topic(), process, request.message()));
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponStop(Stop stop) {
    for (ProcessId process : stop.to()) {
      links.tell(new StubbornLinks.Stop(stop.topic(), process));
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponStopAll(StopAll stop) {
    links.tell(new StubbornLinks.StopAll());
    return Behaviors.same();
  }
}
