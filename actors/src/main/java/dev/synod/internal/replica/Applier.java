package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditState;
import dev.synod.internal.log.Delivery.Await;
import dev.synod.internal.log.Delivery.Evaluate;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.replica.ClientSessions.Session;
import dev.synod.internal.timers.Alarm;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies each command of the log once, evaluates queries, and answers their callers. */
final class Applier {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  private final ReplicaHost host;
  private final RunningMachine<?, ?, ?> machine;
  private final Responder responder;
  private final RequestTable requests;
  private final Alarm alarm;
  private final SessionShare sessionShare;
  private RequestExpiry expiry;
  private ClientSessions sessions = new ClientSessions(0, List.of());
  private Batch.Limits limits = new Batch.Limits(1, 1);
  private boolean requestsTouched;

  Applier(
      ReplicaHost host,
      RunningMachine<?, ?, ?> machine,
      Consumer<ReplicaReport> log,
      BiConsumer<Duration, Runnable> sleep) {
    this.host = host;
    this.machine = machine;
    responder = new Responder(host);
    sessionShare = new SessionShare(host);
    requests = new RequestTable(host.calls().memory().requestReplies);
    expiry = new RequestExpiry(host, requests);
    alarm =
        new Alarm(
            host.alarm(),
            host.tuning(),
            due -> log.accept(new ReplicaReport.Wake(Batch.control(host.codec().encode(due)))),
            sleep);
  }

  /** The replica has ended, and its replies are to leave the node's memory. */
  void release() {
    responder.release();
    requests.release();
  }

  /**
   * Follows each piece of work. Only a replica that serves shows its events, and wakes its timers.
   */
  void publish(boolean serving) {
    Effects effects = machine.effects();
    effects.events().publish(serving);
    alarm.review(serving ? effects.timers().next() : null, effects.time());
  }

  /** {@code serving} is false on replay, when a timer's failure is old news. */
  void fireTimers(boolean serving) {
    machine.fireTimers(
        (key, outcome) -> {
          if (serving && responder.portable(outcome) instanceof Outcome.Failed failed) {
            LOG.warn(
                "The timer \"{}\" of \"{}\" has failed: {}", key, host.group(), failed.reason());
          }
        });
  }

  void apply(List<Batch> batches) {
    for (Batch batch : batches) {
      if (batch.isControl()) {
        applyControl(host.codec().decode(batch.controlRecord()));
        continue;
      }
      Optional<String> listener = responder.listenerOf(batch.id());
      if (batch.opensSession()) {
        limits = batch.limits();
        requests.limitTo(limits.requestIds());
        Session session = sessions.open(batch.caller(), limits.sessions());
        sessionShare.uponOpened(sessions.size());
        listener.ifPresent(replyTo -> answerAgain(replyTo, batch.id(), session));
        continue;
      }
      Session session = sessions.find(batch.caller());
      // A caller that has had answers which this history lacks has outlived a repair of the voters.
      if (session == null
          || session.number != batch.session()
          || batch.settled() > session.applied + 1) {
        var expired = new Answer.Expired(host.self(), batch.caller());
        listener.ifPresent(replyTo -> responder.send(replyTo, expired));
      } else if (batch.sequence() == session.applied + 1) {
        // Any other batch is a repeat, or has overtaken one that was lost and will be sent again.
        responder.applyAll(batch, this::applyOnce);
        sessions.applied(batch, session);
      }
    }
    if (requestsTouched) {
      requestsTouched = false;
      expiry.review();
    }
  }

  private void applyControl(Object record) {
    if (record instanceof RequestControl control) {
      requests.apply(control);
      expiry.heard(control);
      requestsTouched = true;
    } else if (record instanceof ForgetSessions forget) {
      sessions.keepLatest(forget.kept());
      sessionShare.hold(sessions.size());
      responder.keepListeners(caller -> sessions.find(caller) != null);
    }
  }

  /** The replica has stopped, and gives back its share of the node's memory. */
  void close() {
    sessionShare.hold(0);
  }

  private Outcome applyOnce(Command command) {
    String id = command.requestId();
    if (id == null) {
      return machine.apply(command.payload());
    }
    requestsTouched = true;
    return requests.once(id, () -> machine.apply(command.payload()), responder::portable);
  }

  void uponAwait(Await await) {
    responder.listen(await.batch(), await.replyTo());
    Session session = sessions.find(await.batch().caller());
    if (session != null && await.batch().sequence() <= session.applied) {
      answerAgain(await.replyTo(), await.batch(), session);
    }
  }

  private void answerAgain(String replyTo, Batch.Id batch, Session session) {
    if (batch.sequence() == 0) {
      responder.send(replyTo, new Answer.Opened(host.self(), batch.caller(), session.number));
    } else if (!responder.answerAgain(replyTo, batch, false)) {
      responder.send(replyTo, new Answer.Skipped(host.self(), batch.caller(), batch.sequence()));
    }
  }

  void uponEvaluate(Evaluate evaluate) {
    Batch batch = evaluate.queries();
    if (batch.isFetch()) {
      responder.fetch(evaluate.replyTo(), batch.controlRecord());
    } else {
      responder.evaluate(batch, evaluate.replyTo(), query -> machine.query(query.payload()));
    }
  }

  MachineImage image(Payload state, AuditState audit, MachineImage.EffectsImage effects) {
    return new MachineImage(
        state,
        limits,
        sessions.opened(),
        sessions.images(),
        List.of(),
        Optional.of(requests.image()),
        Optional.of(audit),
        machine.thrown(),
        Optional.of(effects));
  }

  void restore(MachineImage image) {
    machine.restoreThrown(image.thrown());
    limits = image.limits();
    sessions = new ClientSessions(image.sessionsOpened(), image.sessions());
    sessionShare.hold(sessions.size());
    responder.forgetOutcomes();
    machine.effects().restore(image.effects().orElse(MachineImage.EffectsImage.NONE));
    requests.restore(image);
    expiry = new RequestExpiry(host, requests);
    expiry.review();
  }
}
