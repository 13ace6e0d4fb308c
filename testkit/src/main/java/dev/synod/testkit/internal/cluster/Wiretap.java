package dev.synod.testkit.internal.cluster;

import dev.synod.internal.log.Delivery;
import dev.synod.internal.node.Environment;
import dev.synod.testkit.internal.checks.ConsensusProperties;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Shows the checks what each layer of one incarnation is told, and changes none of it. */
final class Wiretap implements Environment.Instrumentation {
  private final SimulatedCluster cluster;
  private final SimulatedNode.Running running;

  Wiretap(SimulatedCluster cluster, SimulatedNode.Running running) {
    this.cluster = cluster;
    this.running = running;
  }

  @Override
  public <T> Behavior<T> wrap(String group, String layer, Class<T> input, Behavior<T> actor) {
    // The links are the first layer of each stack to start.
    if (layer.equals("links") && running.home.isAlive()) {
      cluster.properties.stackStarted(running.home, group);
    }
    ConsensusProperties.Observer observer = cluster.properties.observer(running.name(), group);
    return Behaviors.intercept(
        () ->
            new BehaviorInterceptor<T, T>(input) {
              @Override
              public Behavior<T> aroundReceive(
                  TypedActorContext<T> context, T event, ReceiveTarget<T> target) {
                if (running.home.isAlive()) {
                  if (event instanceof Delivery.Deliver deliver) {
                    running.applying = deliver.slot();
                  }
                  observer.see(event);
                  cluster.eventListenerOf(group).accept(running.name(), event);
                }
                return target.apply(context, event);
              }
            },
        actor);
  }
}
