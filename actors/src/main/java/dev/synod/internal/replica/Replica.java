package dev.synod.internal.replica;

import dev.synod.internal.Tuning;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.Delivery.Await;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Evaluate;
import dev.synod.internal.log.Delivery.Receipt;
import dev.synod.internal.log.Delivery.Replayed;
import dev.synod.internal.log.Delivery.Restore;
import dev.synod.internal.log.Delivery.TakeSnapshot;
import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.log.Snapshot;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.replica.ClientSessions.Session;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.Event;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's copy of a machine. It has a thread of its own, because it runs the user's code. */
public final class Replica {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final int QUERY_BATCHES_KEPT = 64;
  private static final Duration SNAPSHOT_RETRY = Duration.ofSeconds(10);

  /**
   * What a replica needs of its node.
   *
   * @param answers sends an answer to a caller's address
   */
  public record Host(
      String group,
      ProcessId self,
      Tuning tuning,
      Codec codec,
      BiConsumer<String, Answer> answers,
      Gauges gauges) {}

  /** Where a replica shows its condition. */
  public interface Gauges {
    void applied(long slot);

    void problem(Optional<String> problem);
  }

  private final ActorContext<Delivery> context;
  private final Host host;
  private final ActorRef<Event> log;
  private final ActorRef<Snapshot> keeper;
  private final RunningMachine<?, ?, ?> machine;
  private final Responder responder;
  private final Map<Batch.Id, List<Outcome>> evaluated = new BoundedMap<>(QUERY_BATCHES_KEPT);
  private ClientSessions sessions = new ClientSessions(0, List.of());
  private RequestTable requests = new RequestTable(List.of());
  private Batch.Limits limits = new Batch.Limits(1, 1);
  private Configuration configuration = new Configuration(0, List.of());
  private long applied;
  private boolean replayed;

  public static Behavior<Delivery> create(
      HostedMachine<?, ?, ?> machine, Host host, ActorRef<Event> log, ActorRef<Snapshot> keeper) {
    return Behaviors.setup(context -> new Replica(context, machine, host, log, keeper).running());
  }

  private Replica(
      ActorContext<Delivery> context,
      HostedMachine<?, ?, ?> hosted,
      Host host,
      ActorRef<Event> log,
      ActorRef<Snapshot> keeper) {
    this.context = context;
    this.host = host;
    this.log = log;
    this.keeper = keeper;
    machine = new RunningMachine<>(hosted, host.codec());
    responder = new Responder(host);
    host.gauges().problem(Optional.empty());
  }

  private Behavior<Delivery> running() {
    return Behaviors.receive(Delivery.class)
        .onMessage(Deliver.class, deliver -> advance(deliver.slot(), () -> apply(deliver)))
        .onMessage(Await.class, this::uponAwait)
        .onMessage(Evaluate.class, this::uponEvaluate)
        .onMessage(Receipt.class, this::uponReceipt)
        .onMessage(TakeSnapshot.class, this::uponTakeSnapshot)
        .onMessage(Restore.class, r -> advance(r.snapshot().slot(), () -> restore(r.snapshot())))
        .onMessage(Replayed.class, done -> advance(applied, () -> replayed = true))
        .build();
  }

  /** A replica that cannot take a step stops for good. The voter goes on without it. */
  private Behavior<Delivery> advance(long slot, Runnable step) {
    try {
      step.run();
    } catch (OutOfMemoryError fatal) {
      throw fatal;
    } catch (RuntimeException | Error e) {
      String reason = "It cannot apply slot %d: %s".formatted(slot, e);
      LOG.error("The replica of \"{}\" has stopped. {}", host.group(), reason, e);
      host.gauges().problem(Optional.of("The replica has stopped. " + reason));
      log.tell(new OrderedLog.Detach(reason));
      return Behaviors.ignore();
    }
    applied = slot;
    host.gauges().applied(slot);
    if (replayed) {
      machine.publish();
    }
    return Behaviors.same();
  }

  private void apply(Deliver deliver) {
    configuration = configuration.after(deliver.value());
    for (Batch batch : Batch.split(deliver.value().commands())) {
      Optional<String> listener = responder.listenerOf(batch.id());
      if (batch.opensSession()) {
        limits = batch.limits();
        Session session = sessions.open(batch.caller(), limits.sessions());
        listener.ifPresent(replyTo -> answerAgain(replyTo, batch.id(), session));
        continue;
      }
      Session session = sessions.find(batch.caller());
      if (session == null || session.number != batch.session()) {
        var expired = new Answer.Expired(host.self(), batch.caller());
        listener.ifPresent(replyTo -> responder.send(replyTo, expired));
      } else if (batch.sequence() == session.applied + 1) {
        // Any other batch is a repeat, or has overtaken one that was lost and will be sent again.
        List<Outcome> outcomes = each(batch, this::applyOnce);
        sessions.applied(batch, session, outcomes);
        listener.ifPresent(replyTo -> responder.reply(replyTo, batch.id(), outcomes));
      }
    }
  }

  private Outcome applyOnce(Command command) {
    String id = command.requestId();
    Outcome outcome = id == null ? null : requests.find(id);
    if (outcome == null) {
      outcome = machine.apply(command.payload());
      if (id != null) {
        requests.add(id, responder.portable(outcome), limits.requestIds());
      }
    }
    return outcome;
  }

  private Behavior<Delivery> uponAwait(Await await) {
    responder.listen(await.batch(), await.replyTo());
    Session session = sessions.find(await.batch().caller());
    if (session != null && await.batch().sequence() <= session.applied) {
      answerAgain(await.replyTo(), await.batch(), session);
    }
    return Behaviors.same();
  }

  private void answerAgain(String replyTo, Batch.Id batch, Session session) {
    List<Outcome> outcomes = session.replies.get(batch.sequence());
    if (outcomes != null) {
      responder.reply(replyTo, batch, outcomes);
    } else if (batch.sequence() == 0) {
      responder.send(replyTo, new Answer.Opened(host.self(), batch.caller(), session.number));
    } else {
      responder.send(replyTo, new Answer.Skipped(host.self(), batch.caller(), batch.sequence()));
    }
  }

  private Behavior<Delivery> uponEvaluate(Evaluate evaluate) {
    // The first answer was given during the call too, and repeats of slow queries would pile up.
    List<Outcome> outcomes =
        evaluated.computeIfAbsent(
            evaluate.queries().id(),
            id -> each(evaluate.queries(), query -> machine.query(query.payload())));
    responder.reply(evaluate.replyTo(), evaluate.queries().id(), outcomes);
    return Behaviors.same();
  }

  private Behavior<Delivery> uponReceipt(Receipt receipt) {
    log.tell(new OrderedLog.Consumed(receipt.bytes()));
    return Behaviors.same();
  }

  private Behavior<Delivery> uponTakeSnapshot(TakeSnapshot request) {
    try {
      var image =
          new MachineImage(
              machine.save(), limits, sessions.opened(), sessions.images(), requests.images());
      keeper.tell(new Snapshot(applied, configuration, host.codec().encode(image)));
      host.gauges().problem(Optional.empty());
    } catch (Codec.Failure e) {
      LOG.error("Cannot snapshot \"{}\", so its log will fill up", host.group(), e);
      host.gauges().problem(Optional.of("Cannot take a snapshot. " + e.getMessage()));
      context.scheduleOnce(SNAPSHOT_RETRY, log, new OrderedLog.SnapshotFailed());
    }
    return Behaviors.same();
  }

  private void restore(Snapshot snapshot) {
    configuration = snapshot.configuration();
    if (snapshot.slot() > 0) {
      var image = (MachineImage) host.codec().decode(snapshot.image());
      machine.restore(image.state());
      limits = image.limits();
      sessions = new ClientSessions(image.sessionsOpened(), image.sessions());
      requests = new RequestTable(image.requests());
    }
  }

  private static List<Outcome> each(Batch batch, Function<Command, Outcome> step) {
    List<Command> commands = batch.commands();
    var outcomes = new ArrayList<Outcome>(commands.size());
    for (Command command : commands) {
      outcomes.add(step.apply(command));
    }
    return outcomes;
  }
}
