package dev.synod.internal.replica;

import dev.synod.internal.log.Delivery.Await;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Evaluate;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.replica.ClientSessions.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Applies each command of the log once, evaluates queries, and answers their callers. */
final class Applier {
  private static final int QUERY_BATCHES_KEPT = 64;

  private final ReplicaHost host;
  private final RunningMachine<?, ?, ?> machine;
  private final Responder responder;
  private final Map<Batch.Id, List<Outcome>> evaluated = new BoundedMap<>(QUERY_BATCHES_KEPT);
  private ClientSessions sessions = new ClientSessions(0, List.of());
  private RequestTable requests = new RequestTable(List.of());
  private Batch.Limits limits = new Batch.Limits(1, 1);

  Applier(ReplicaHost host, RunningMachine<?, ?, ?> machine) {
    this.host = host;
    this.machine = machine;
    responder = new Responder(host);
  }

  void apply(Deliver deliver) {
    for (Batch batch : Batch.split(deliver.value().commands())) {
      if (batch.isControl()) {
        continue;
      }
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

  void uponAwait(Await await) {
    responder.listen(await.batch(), await.replyTo());
    Session session = sessions.find(await.batch().caller());
    if (session != null && await.batch().sequence() <= session.applied) {
      answerAgain(await.replyTo(), await.batch(), session);
    }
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

  void uponEvaluate(Evaluate evaluate) {
    // The first answer was given during the call too, and repeats of slow queries would pile up.
    List<Outcome> outcomes =
        evaluated.computeIfAbsent(
            evaluate.queries().id(),
            id -> each(evaluate.queries(), query -> machine.query(query.payload())));
    responder.reply(evaluate.replyTo(), evaluate.queries().id(), outcomes);
  }

  MachineImage image(Payload state) {
    return new MachineImage(state, limits, sessions.opened(), sessions.images(), requests.images());
  }

  void restore(MachineImage image) {
    limits = image.limits();
    sessions = new ClientSessions(image.sessionsOpened(), image.sessions());
    requests = new RequestTable(image.requests());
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
