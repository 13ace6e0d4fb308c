package dev.synod.testkit.internal.cluster;

import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.node.Environment;
import dev.synod.paxos.Message;
import dev.synod.testkit.internal.checks.ConsensusProperties;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Shows the checks what the layers of one group do and are told, and changes none of it. */
final class Wiretap implements Environment.Tap {
  private final SimulatedCluster cluster;
  private final SimulatedNode.Running running;
  private final String group;
  private final ConsensusProperties.Observer observer;

  Wiretap(SimulatedCluster cluster, SimulatedNode.Running running, String group) {
    this.cluster = cluster;
    this.running = running;
    this.group = group;
    observer = cluster.properties.stackStarted(running.home, group, running.node::status);
  }

  @Override
  public <T> Behavior<T> wrap(Class<T> input, Behavior<T> layer) {
    return Behaviors.intercept(
        () ->
            new BehaviorInterceptor<T, T>(input) {
              @Override
              public Behavior<T> aroundReceive(
                  TypedActorContext<T> context, T event, ReceiveTarget<T> target) {
                see(event instanceof OrderedLog.Submitted submitted ? submitted.submit() : event);
                return target.apply(context, event);
              }
            },
        layer);
  }

  @Override
  public void raised(Object event) {
    see(event);
  }

  @Override
  public void sent(Message message) {
    if (running.home.isAlive()) {
      observer.sends(message);
    }
  }

  @Override
  public void arrived(Message message) {
    observer.arrived(message);
  }

  private void see(Object event) {
    if (running.home.isAlive()) {
      observer.see(event);
      cluster.eventListenerOf(group).accept(running.name(), event);
    }
  }
}
