package dev.synod.internal.node;

import dev.synod.internal.audit.Ruling;
import dev.synod.internal.events.EventMessage;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.membership.discovery.MembershipInput;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Submit;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.EventualLeaderDetector.Heartbeat;
import dev.synod.paxos.Message;
import java.util.List;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** Routes to the node's actors, which come and go, from any thread. */
final class Router {
  final Consumer<StatusExchange.Input> status;
  final Consumer<Orders.Input> orders;
  private final Consumer<RosterSpread.Input> spread;
  private final Backups backups;
  private final NodeContext node;
  volatile @Nullable ActorRef<MembershipInput> membership;
  volatile List<ActorRef<EventualLeaderDetector.Input>> detectors = List.of();

  Router(
      NodeContext node,
      Consumer<StatusExchange.Input> status,
      Consumer<Orders.Input> orders,
      Consumer<RosterSpread.Input> spread,
      Backups backups) {
    this.backups = backups;
    this.spread = spread;
    this.status = status;
    this.orders = orders;
    this.node = node;
  }

  void deliver(Envelope envelope) {
    Message message = envelope.message();
    View view = node.peers().view();
    if (message instanceof Hello hello) {
      if (!node.monitor().isStalled()) {
        tellMembership(hello);
      }
      if (!view.members().contains(hello.sender())
          && (!hello.confirmed() || envelope.cluster() == view.cluster())) {
        spread.accept(new RosterSpread.Greeted(hello.address(), hello.version()));
      }
    } else if (message instanceof StatusExchange.Input input) {
      status.accept(input);
    } else if (view.roster().isEmpty()) {
      declineIfStorageFailed(envelope);
    } else if (envelope.cluster() == view.cluster()
        && message instanceof RosterSpread.Input input) {
      spread.accept(input);
    } else if (envelope.cluster() == view.cluster() && Backups.takes(message)) {
      backups.deliver(message);
    } else if (envelope.cluster() != view.cluster() || !isFromKnownSender(view, message)) {
      node.peers().countDropped();
    } else if (message instanceof Heartbeat heartbeat) {
      tellDetectors(heartbeat);
    } else if (message instanceof Ruling ruling) {
      orders.accept(new Orders.Ruled(ruling));
    } else {
      deliverToGroup(node.groups().find(envelope.group()), message);
    }
  }

  /** A voter whose disk has failed has no roster, and its callers should still hear why. */
  private void declineIfStorageFailed(Envelope envelope) {
    View last = node.peers().forgotten();
    if (envelope.message() instanceof Submit submit
        && submit.resent()
        && envelope.cluster() == last.cluster()
        && isFromKnownSender(last, submit)) {
      node.monitor()
          .error()
          .map(why -> "voter " + last.self() + " does not serve the machine. " + why)
          .map(why -> new Answer.Declined(last.self(), submit.batch().caller(), why))
          .map(answer -> new Envelope(last.cluster(), envelope.group(), answer))
          .ifPresent(answer -> node.environment().network().send(submit.replyTo(), answer));
    }
  }

  /**
   * Anyone who knows the cluster's id may call or read events, and only its members may do more.
   */
  private static boolean isFromKnownSender(View view, Message message) {
    if (message instanceof EventMessage.Subscribe) {
      return true;
    }
    return message instanceof Submit submit
        ? !submit.replyTo().equals(Submit.LOCAL)
        : view.members().contains(message.sender())
            && !view.incompatible().contains(message.sender());
  }

  private void deliverToGroup(@Nullable Group group, Message message) {
    if (group == null) {
      return;
    }
    if (message instanceof Answer answer) {
      group.client.deliver(answer);
    } else if (message instanceof EventMessage about) {
      group.client.events().deliver(about);
    } else if (!node.monitor().isStalled()) {
      // Behind a disk that hangs, the repeats would pile up without end.
      group.deliver(message);
    }
  }

  void tellMembership(MembershipInput input) {
    tell(membership, input);
  }

  private static <T> void tell(@Nullable ActorRef<T> running, T input) {
    if (running != null) {
      running.tell(input);
    }
  }

  void tellDetectors(EventualLeaderDetector.Input input) {
    detectors.forEach(detector -> detector.tell(input));
  }
}
