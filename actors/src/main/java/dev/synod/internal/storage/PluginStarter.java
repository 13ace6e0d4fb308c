package dev.synod.internal.storage;

import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.javadsl.Receive;

/** Stops at once. Pekko starts a plugin only for a persistent actor that names it. */
public abstract class PluginStarter extends ClassicStoreActor {
  public static Props props(Store store) {
    return Props.create(
            PluginStarter.class,
            () ->
                new PluginStarter() {
                  @Override
                  protected Store store() {
                    return store;
                  }
                })
        .withDispatcher(store.dispatcher());
  }

  @Override
  public void preStart() {
    getContext().stop(getSelf());
  }

  @Override
  public Receive createReceiveRecover() {
    return emptyBehavior();
  }

  @Override
  public Receive createReceive() {
    return emptyBehavior();
  }
}
