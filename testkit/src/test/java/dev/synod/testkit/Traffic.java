package dev.synod.testkit;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.replication.CatchUpMessage;
import dev.synod.internal.replication.ReadIndexMessage;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.Message;
import dev.synod.testkit.internal.runtime.SimulatedNetwork.Packet;
import java.util.List;
import java.util.function.Predicate;

/** Picks out messages of one type, among the nodes themselves and in the story's group. */
record Traffic<M>(Class<M> type, Predicate<Packet<Envelope>> filter) {
  static <M> Traffic<M> any(Class<M> type) {
    return new Traffic<>(
        type, packet -> List.of(Story.GROUP, Envelope.NODE).contains(packet.message().group()));
  }

  /** What only a process that votes may send. */
  static Traffic<Message> votes() {
    return any(Message.class)
        .where(
            message ->
                message instanceof EpochMessage
                    || message instanceof LoggedEpochChange.Input
                    || message instanceof ReadIndexMessage.ConfirmEpoch
                    || message instanceof ReadIndexMessage.EpochConfirmed);
  }

  /** All that can tell a process of decisions that it missed. */
  static Traffic<Message> catchUp() {
    return any(Message.class)
        .where(
            message ->
                message instanceof CatchUpMessage || message instanceof LoggedEpochConsensus.Learn);
  }

  Traffic<M> from(String sender) {
    return new Traffic<>(type, filter.and(packet -> packet.from().equals(sender)));
  }

  Traffic<M> to(String recipient) {
    return new Traffic<>(type, filter.and(packet -> packet.to().equals(recipient)));
  }

  Traffic<M> where(Predicate<M> condition) {
    return new Traffic<>(type, filter.and(packet -> condition.test(messageOf(packet))));
  }

  boolean matches(Packet<Envelope> packet) {
    return type.isInstance(packet.message().message()) && filter.test(packet);
  }

  M messageOf(Packet<Envelope> packet) {
    return type.cast(packet.message().message());
  }
}
