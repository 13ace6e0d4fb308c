package dev.synod.paxos;

import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Stubborn best-effort broadcast: Cachin, Guerraoui and Rodrigues, Algorithm 3.6, with Stop.
 *
 * <p>A request names its recipients, because the voters change and a leader holds back from a
 * follower that is far behind. Its Deliver is that of {@link StubbornLinks}.
 */
public final class StubbornBroadcast {

  public sealed interface Input extends Event {}

  public record Broadcast(Topic topic, List<ProcessId> to, Message message) implements Input {}

  public record Stop(Topic topic, List<ProcessId> to) implements Input {}

  private final ActorRef<StubbornLinks.Input> links;

  public static Behavior<Input> create(ActorRef<StubbornLinks.Input> links) {
    var broadcast = new StubbornBroadcast(links);
    return Behaviors.receive(Input.class)
        .onMessage(Broadcast.class, broadcast::uponBroadcast)
        .onMessage(Stop.class, broadcast::uponStop)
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
}
