package dev.synod.internal.builtin.singleton;

import java.util.function.BooleanSupplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Signal;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * Lets an actor start, and take a message or signal, only while its lease is certainly held. After
 * a pause its mailbox would otherwise race with the news of the loss.
 */
final class LeaseGuard extends BehaviorInterceptor<Object, Object> {
  private final BooleanSupplier holds;

  private LeaseGuard(BooleanSupplier holds) {
    super(Object.class);
    this.holds = holds;
  }

  @SuppressWarnings("unchecked") // A behavior's own internal messages must pass the guard too.
  static Behavior<Object> around(Behavior<?> behavior, BooleanSupplier holds) {
    return Behaviors.intercept(() -> new LeaseGuard(holds), (Behavior<Object>) behavior);
  }

  @Override
  public Behavior<Object> aroundStart(
      TypedActorContext<Object> context, PreStartTarget<Object> target) {
    return holds.getAsBoolean() ? target.start(context) : Behaviors.stopped();
  }

  @Override
  public Behavior<Object> aroundReceive(
      TypedActorContext<Object> context, Object message, ReceiveTarget<Object> target) {
    return holds.getAsBoolean() ? target.apply(context, message) : Behaviors.stopped();
  }

  @Override
  public Behavior<Object> aroundSignal(
      TypedActorContext<Object> context, Signal signal, SignalTarget<Object> target) {
    return signal instanceof PostStop || holds.getAsBoolean()
        ? target.apply(context, signal)
        : Behaviors.stopped();
  }
}
