package dev.synod.internal.log;

import dev.synod.internal.protocol.Submit;
import dev.synod.paxos.Value;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * Delivers the log to the replica, with the callers that wait for it, within a window, so that a
 * slow {@code apply} cannot fill its mailbox.
 */
final class ReplicaFeed {
  private final ActorRef<Delivery> replica;
  private final long window;
  private final WaitingQueries queries = new WaitingQueries();
  private long localCaller;
  private long sent;
  private long asked;
  private long consumed;

  ReplicaFeed(ActorRef<Delivery> replica, long window) {
    this.replica = replica;
    this.window = window;
  }

  boolean hasRoom() {
    return sent - consumed < window;
  }

  /** The replica answers this node's own caller unasked, which spares its thread a wake-up. */
  void await(Submit submit) {
    boolean local = submit.replyTo().equals(Submit.LOCAL);
    if (!local || submit.resent() || submit.batch().caller() != localCaller) {
      send(new Delivery.Await(submit.batch().id(), submit.replyTo()));
    }
    if (local) {
      localCaller = submit.batch().caller();
    }
  }

  WaitingQueries queries() {
    return queries;
  }

  /** Sends the slots up to {@code limit} that fit the window. */
  void deliver(Tail tail, long limit) {
    while (hasRoom()) {
      Delivery next = tail.next(limit);
      if (next == null) {
        return;
      }
      send(next);
    }
  }

  void releaseQueries(long delivered) {
    queries.release(
        delivered, ready -> send(new Delivery.Evaluate(ready.batch(), ready.replyTo())));
  }

  void send(Delivery delivery) {
    replica.tell(delivery);
    sent += weight(delivery);
    if (sent - asked > window / 4) {
      asked = sent;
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
