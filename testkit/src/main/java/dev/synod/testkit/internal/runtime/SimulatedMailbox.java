package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import java.util.ArrayDeque;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.dispatch.Envelope;
import org.apache.pekko.dispatch.MailboxType;
import org.apache.pekko.dispatch.MessageQueue;
import org.apache.pekko.dispatch.ProducesMessageQueue;
import org.apache.pekko.dispatch.UnboundedDequeBasedMessageQueueSemantics;
import org.apache.pekko.dispatch.UnboundedMessageQueueSemantics;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** An actor's queue of messages. Through it the simulator learns that an actor starts or stops. */
final class SimulatedMailbox
    implements MessageQueue,
        UnboundedMessageQueueSemantics,
        UnboundedDequeBasedMessageQueueSemantics {

  /** Named in the configuration, and created by Pekko. */
  static final class Type implements MailboxType, ProducesMessageQueue<SimulatedMailbox> {
    private final ActorHost host;

    Type(ActorSystem.Settings settings, Config config) {
      host = ActorHost.of(settings);
    }

    @Override
    public MessageQueue create(Option<ActorRef> actor, Option<ActorSystem> system) {
      return host.newMailbox(actor.get());
    }
  }

  private final ArrayDeque<Envelope> messages = new ArrayDeque<>(4);
  private final ActorHost host;
  private final ActorRef actor;
  private final @Nullable Incarnation owner;
  private final long birthOrder;
  private int takenThisTurn;

  SimulatedMailbox(ActorHost host, ActorRef actor, @Nullable Incarnation owner, long birthOrder) {
    this.host = host;
    this.actor = actor;
    this.owner = owner;
    this.birthOrder = birthOrder;
  }

  ActorRef actor() {
    return actor;
  }

  long birthOrder() {
    return birthOrder;
  }

  /** The actor's path from its root, without the part that depends on earlier runs. */
  String path() {
    String full = actor.path().toStringWithoutAddress();
    return full.substring(full.indexOf(ActorHost.ROOT_SEPARATOR) + 1);
  }

  @Override
  public void enqueue(ActorRef receiver, Envelope message) {
    host.checkThread();
    messages.addLast(message);
  }

  @Override
  public void enqueueFirst(ActorRef receiver, Envelope message) {
    messages.addFirst(message);
  }

  @Override
  public @Nullable Envelope dequeue() {
    boolean turnIsOver = owner != null && takenThisTurn >= owner.turnLength();
    Envelope next = turnIsOver ? null : messages.pollFirst();
    takenThisTurn = next == null ? 0 : takenThisTurn + 1;
    return next;
  }

  @Override
  public int numberOfMessages() {
    return messages.size();
  }

  @Override
  public boolean hasMessages() {
    return !messages.isEmpty();
  }

  @Override
  public void cleanUp(ActorRef stopped, MessageQueue deadLetters) {
    messages.clear();
    if (owner != null) {
      owner.actorStopped(this);
    }
  }
}
