package dev.synod.internal.log;

import dev.synod.paxos.Value;
import org.apache.pekko.actor.typed.ActorRef;

/** Sends to the replica within a window, so that a slow {@code apply} cannot fill its mailbox. */
final class ReplicaFeed {
  private final ActorRef<Delivery> replica;
  private final long window;
  private long sent;
  private long receiptAsked;
  private long consumed;

  ReplicaFeed(ActorRef<Delivery> replica, long window) {
    this.replica = replica;
    this.window = window;
  }

  boolean hasRoom() {
    return sent - consumed < window;
  }

  void send(Delivery delivery) {
    replica.tell(delivery);
    sent += weight(delivery);
    if (sent - receiptAsked > window / 4) {
      receiptAsked = sent;
      replica.tell(new Delivery.AskConsumed(sent));
    }
  }

  void consumed(long bytes) {
    consumed = bytes;
  }

  private static int weight(Delivery delivery) {
    if (delivery instanceof Delivery.Deliver deliver) {
      return deliver.value().weight();
    }
    return delivery instanceof Delivery.Evaluate evaluate
        ? Value.of(evaluate.queries().bytes()).weight()
        : Value.NO_OP.weight();
  }
}
