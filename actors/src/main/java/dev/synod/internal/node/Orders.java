package dev.synod.internal.node;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.Ruling;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Gets an operator's orders into machines' logs, and waits for a replica to say what came of each.
 */
final class Orders {
  sealed interface Input {}

  /**
   * A new order.
   *
   * @param what it goes on from "Could not"
   */
  record Give(
      String machine,
      AuditRecord.Order order,
      String what,
      long deadline,
      CompletableFuture<Done> result)
      implements Input {}

  record Ruled(Ruling ruling) implements Input {}

  private record Repeat(long request, int sent) implements Input {}

  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final Map<Long, Give> open = new HashMap<>();

  static Behavior<Input> create(NodeContext node) {
    return Behaviors.withTimers(
        timers -> {
          var orders = new Orders(timers, node);
          return Behaviors.receive(Input.class)
              .onMessage(Give.class, orders::uponGive)
              .onMessage(Repeat.class, orders::uponRepeat)
              .onMessage(Ruled.class, ruled -> orders.uponRuling(ruled.ruling()))
              .build();
        });
  }

  private Orders(TimerScheduler<Input> timers, NodeContext node) {
    this.timers = timers;
    this.node = node;
  }

  private Behavior<Input> uponGive(Give give) {
    open.put(give.order().request(), give);
    return uponRepeat(new Repeat(give.order().request(), 0));
  }

  private Behavior<Input> uponRepeat(Repeat repeat) {
    Give give = open.get(repeat.request());
    if (give == null) {
      return Behaviors.same();
    }
    Peers peers = node.peers();
    View view = peers.view();
    boolean exists =
        view.roster()
            .filter(
                roster ->
                    roster.groups().containsKey(give.machine())
                        && !give.machine().startsWith(InitChecks.BUILT_IN_PREFIX))
            .isPresent();
    long left = give.deadline() - peers.now();
    if (view.roster().isPresent() && !exists) {
      return fail(give, NotAppliedException::new, "there is no machine of that name");
    }
    if (left <= 0) {
      return repeat.sent() == 0
          ? fail(give, NotAppliedException::new, "no voter has answered")
          : fail(give, OutcomeUnknownException::new, "no replica has answered");
    }
    if (exists) {
      Batch batch = Batch.control(node.calls().codec().encode(give.order()));
      ProcessId voter = view.members().get(repeat.sent() % view.members().size());
      peers.send(
          voter, give.machine(), new Submit(view.self(), peers.settings().address(), batch, false));
    }
    Duration wait = Duration.ofNanos(Math.min(left, node.tuning().heartbeatInterval().toNanos()));
    timers.startSingleTimer(new Repeat(repeat.request(), repeat.sent() + (exists ? 1 : 0)), wait);
    return Behaviors.same();
  }

  private Behavior<Input> uponRuling(Ruling ruling) {
    Give give = open.remove(ruling.request());
    if (give != null && ruling.refusal().isPresent()) {
      return fail(give, NotAppliedException::new, ruling.refusal().get());
    }
    if (give != null) {
      give.result().complete(Done.done());
    }
    return Behaviors.same();
  }

  private Behavior<Input> fail(Give give, Function<String, RuntimeException> kind, String why) {
    open.remove(give.order().request());
    give.result()
        .completeExceptionally(
            kind.apply("Could not %s \"%s\": %s".formatted(give.what(), give.machine(), why)));
    return Behaviors.same();
  }
}
