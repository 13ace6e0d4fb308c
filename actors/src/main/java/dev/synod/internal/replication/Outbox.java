package dev.synod.internal.replication;

import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.StubbornLinks;
import dev.synod.paxos.Topic;
import org.apache.pekko.actor.typed.ActorRef;

/** A leader's two ways to send: once, or stubbornly until told to stop. */
record Outbox(ProcessId self, FairLossLink link, ActorRef<StubbornLinks.Input> stubborn) {
  void once(ProcessId to, Message message) {
    link.send(to, message);
  }

  void repeat(Topic topic, ProcessId to, Message message) {
    stubborn.tell(new StubbornLinks.Send(topic, to, message));
  }

  void stop(Topic topic, ProcessId to) {
    stubborn.tell(new StubbornLinks.Stop(topic, to));
  }
}
