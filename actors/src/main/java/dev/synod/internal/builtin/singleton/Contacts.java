package dev.synod.internal.builtin.singleton;

import org.apache.pekko.actor.typed.ActorRef;

/** Turns an actor into text that other nodes can turn back. */
public interface Contacts {

  /** It must differ between two runs of a process. */
  String of(ActorRef<Object> actor);

  ActorRef<Object> resolve(String contact);
}
