package dev.synod.paxos;

import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;

/** The book's sl and sbeb, as a layer above uses them. */
public record Links(
    ActorRef<StubbornLinks.Input> pointToPoint, ActorRef<StubbornBroadcast.Input> broadcast) {

  public void sendOnce(ProcessId to, Message message) {
    pointToPoint.tell(new StubbornLinks.SendOnce(to, message));
  }

  public void broadcast(Topic topic, List<ProcessId> to, Message message) {
    broadcast.tell(new StubbornBroadcast.Broadcast(topic, to, message));
  }

  public void stop(Topic topic, List<ProcessId> to) {
    broadcast.tell(new StubbornBroadcast.Stop(topic, to));
  }
}
