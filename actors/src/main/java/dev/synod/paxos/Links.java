package dev.synod.paxos;

import java.util.List;
import java.util.function.Consumer;

/**
 * The book's sl and sbeb, as a layer above uses them.
 *
 * @param broadcast this layer's own {@link StubbornBroadcast}
 */
public record Links(FairLossLink link, Consumer<StubbornBroadcast.Input> broadcast) {
  /** ⟨ sl, Send ⟩ for a reply. It goes once, since each repeat of its request causes it again. */
  void reply(ProcessId to, Message message) {
    link.send(to, message);
  }

  /** ⟨ sbeb, Broadcast ⟩ */
  void broadcast(Topic topic, List<ProcessId> to, Message message) {
    broadcast.accept(new StubbornBroadcast.Broadcast(topic, to, message));
  }

  void stop(Topic topic, List<ProcessId> to) {
    broadcast.accept(new StubbornBroadcast.Stop(topic, to));
  }

  void stopAll() {
    broadcast.accept(new StubbornBroadcast.StopAll());
  }
}
