package dev.synod.internal.node;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.Ruling;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Contact;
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
import java.util.Optional;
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

  /** Asks this node's replica for the state that it kept as evidence. */
  record ReadEvidence(String machine, long deadline, CompletableFuture<Optional<Object>> result)
      implements Input {}

  private record Overdue(ReadEvidence read) implements Input {}

  private record Repeat(long request, int sent, int waits) implements Input {}

  /** For this many heartbeat intervals, a node that has just started waits to hear of a source. */
  private static final int PATIENT_WAITS = 25;

  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final Map<Long, Give> open = new HashMap<>();

  /** An order is for the machine that had the name when it was first sent. */
  private final Map<Long, String> groupOf = new HashMap<>();

  static Behavior<Input> create(NodeContext node) {
    return Behaviors.withTimers(
        timers -> {
          var orders = new Orders(timers, node);
          return Behaviors.receive(Input.class)
              .onMessage(Give.class, orders::uponGive)
              .onMessage(ReadEvidence.class, orders::uponReadEvidence)
              .onMessage(
                  Overdue.class, overdue -> fail(overdue.read(), "its replica has not answered"))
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
    return uponRepeat(new Repeat(give.order().request(), 0, 0));
  }

  private Behavior<Input> uponReadEvidence(ReadEvidence read) {
    var reader =
        node.groups().each().stream()
            .filter(group -> group.name.equals(read.machine()))
            .flatMap(group -> group.gauges.evidenceReader().stream())
            .findAny();
    if (reader.isEmpty()) {
      return fail(read, "this node does not run it");
    }

    reader.get().accept(read.result());
    timers.startSingleTimer(
        new Overdue(read), Duration.ofNanos(Math.max(0, read.deadline() - node.peers().now())));
    return Behaviors.same();
  }

  private static Behavior<Input> fail(ReadEvidence read, String why) {
    read.result()
        .completeExceptionally(
            new NotAppliedException(
                "Could not read the evidence of \"%s\": %s".formatted(read.machine(), why)));
    return Behaviors.same();
  }

  private Behavior<Input> uponRepeat(Repeat repeat) {
    Give give = open.get(repeat.request());
    if (give == null) {
      return Behaviors.same();
    }
    Peers peers = node.peers();
    View view = peers.view();
    Optional<String> group =
        view.roster()
            .flatMap(roster -> roster.idOf(give.machine()))
            .filter(id -> !Roster.isBuiltIn(id))
            .filter(id -> id.equals(groupOf.computeIfAbsent(repeat.request(), unused -> id)));
    boolean exists = group.isPresent();
    long left = give.deadline() - peers.now();
    Optional<ProcessId> source =
        view.members().stream().filter(voter -> isSource(voter, give)).findFirst();
    boolean sourceIsSilent = source.filter(voter -> !isUp(voter)).isPresent();
    if (sourceIsSilent && (left <= 0 || (repeat.sent() == 0 && repeat.waits() >= PATIENT_WAITS))) {
      return fail(
          give,
          repeat.sent() == 0 ? NotAppliedException::new : OutcomeUnknownException::new,
          "that voter does not answer. Start it, or name another.");
    }
    if (view.roster().isPresent() && !exists) {
      return fail(give, NotAppliedException::new, "there is no machine of that name");
    }
    if (left <= 0) {
      return repeat.sent() == 0
          ? fail(give, NotAppliedException::new, "no voter has answered")
          : fail(
              give,
              OutcomeUnknownException::new,
              source.isPresent() ? "its replica has not answered" : "no replica has answered");
    }
    boolean sends = exists && !sourceIsSilent;
    if (sends) {
      Batch batch = Batch.control(node.calls().codec().encode(give.order()));
      // Through the source, or the others would give up their states for one that may never come.
      ProcessId voter = source.orElse(view.members().get(repeat.sent() % view.members().size()));
      peers.send(
          voter, group.get(), new Submit(view.self(), peers.settings().address(), batch, false));
    }
    Duration wait = Duration.ofNanos(Math.min(left, node.tuning().heartbeatInterval().toNanos()));
    timers.startSingleTimer(
        new Repeat(repeat.request(), repeat.sent() + (sends ? 1 : 0), repeat.waits() + 1), wait);
    return Behaviors.same();
  }

  private Behavior<Input> uponRuling(Ruling ruling) {
    Give give = open.get(ruling.request());
    if (give != null && ruling.refusal().isPresent()) {
      return fail(give, NotAppliedException::new, ruling.refusal().get());
    }
    if (give != null
        && (!(give.order() instanceof AuditRecord.Repair) || isSource(ruling.sender(), give))) {
      open.remove(ruling.request());
      groupOf.remove(ruling.request());
      give.result().complete(Done.done());
    }
    return Behaviors.same();
  }

  private static boolean isSource(ProcessId voter, Give give) {
    return give.order() instanceof AuditRecord.Repair repair
        && repair.source().equals(voter.name());
  }

  private boolean isUp(ProcessId voter) {
    View view = node.peers().view();
    Contact contact = view.contacts().get(voter);
    return voter.equals(view.self()) || (contact != null && node.peers().isRecent(contact));
  }

  private Behavior<Input> fail(Give give, Function<String, RuntimeException> kind, String why) {
    open.remove(give.order().request());
    groupOf.remove(give.order().request());
    give.result()
        .completeExceptionally(
            kind.apply("Could not %s \"%s\": %s".formatted(give.what(), give.machine(), why)));
    return Behaviors.same();
  }
}
