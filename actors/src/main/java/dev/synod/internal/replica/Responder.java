package dev.synod.internal.replica;

import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Answer.Replies;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Outcome.Failed;
import dev.synod.internal.protocol.Outcome.Kind;
import dev.synod.internal.protocol.Outcome.Portable;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Submit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Gets answers to the callers that wait at this replica, in pages that fit a frame. */
final class Responder {
  private record Listener(String replyTo, long throughSequence) {}

  private final ReplicaHost host;
  private final Map<Long, Listener> listeners;

  /** Where to go on, for each batch whose replies did not all fit the window. */
  private final Map<Batch.Id, Integer> resumeAt;

  Responder(ReplicaHost host) {
    this.host = host;
    listeners = new BoundedMap<>(host.tuning().sessionsKept());
    resumeAt = new BoundedMap<>(host.tuning().sessionsKept());
  }

  /** A caller on this node listens for good. Another may move on to a different replica. */
  void listen(Batch.Id batch, String replyTo) {
    Listener old = listeners.remove(batch.caller());
    long through = replyTo.equals(Submit.LOCAL) ? Long.MAX_VALUE : batch.sequence();
    listeners.put(
        batch.caller(),
        new Listener(replyTo, old == null ? through : Math.max(through, old.throughSequence())));
  }

  /** The address that waits for this batch, if any does. */
  Optional<String> listenerOf(Batch.Id batch) {
    return Optional.ofNullable(listeners.get(batch.caller()))
        .filter(listener -> batch.sequence() <= listener.throughSequence())
        .map(Listener::replyTo);
  }

  void send(String replyTo, Answer answer) {
    host.answers().accept(replyTo, answer);
  }

  void reply(String replyTo, Batch.Id batch, List<Outcome> outcomes) {
    if (replyTo.equals(Submit.LOCAL)) {
      sendPage(replyTo, batch, 0, outcomes);
      return;
    }
    var page = new ArrayList<Outcome>();
    int first = Math.min(Objects.requireNonNullElse(resumeAt.remove(batch), 0), outcomes.size());
    long bytes = 0;
    long total = 0;
    for (Outcome outcome : outcomes.subList(first, outcomes.size())) {
      if (total >= host.tuning().windowBytes()) {
        // The link queues without regard to size, so the rest waits for the caller's next repeat.
        resumeAt.put(batch, first + page.size());
        break;
      }
      Portable portable = portable(outcome);
      total += portable.weight();
      if (!page.isEmpty() && bytes + portable.weight() > host.tuning().maxBatchBytes()) {
        sendPage(replyTo, batch, first, page);
        first += page.size();
        page = new ArrayList<>();
        bytes = 0;
      }
      page.add(portable);
      bytes += portable.weight();
    }
    sendPage(replyTo, batch, first, page);
  }

  Portable portable(Outcome outcome) {
    if (outcome instanceof Outcome.Thrown thrown) {
      return new Failed(Kind.MACHINE, thrown.cause().toString());
    }
    return outcome instanceof Outcome.Returned returned
        ? serialize(returned.reply())
        : (Portable) outcome;
  }

  private Portable serialize(Object reply) {
    try {
      Payload payload = host.codec().encode(reply);
      int limit = host.tuning().maxCommandBytes();
      if (payload.bytes().size() > limit) {
        return unsendable(
            "The %s takes %d bytes, over the limit of %d (synod.max-command-size)"
                .formatted(reply.getClass().getTypeName(), payload.bytes().size(), limit));
      }
      return new Outcome.Serialized(payload);
    } catch (Codec.Failure e) {
      return unsendable(String.valueOf(e.getMessage()));
    }
  }

  private static Failed unsendable(String reason) {
    return new Failed(Kind.UNKNOWN, "Applied, but the reply cannot be sent. " + reason);
  }

  private void sendPage(String replyTo, Batch.Id batch, int first, List<Outcome> page) {
    send(replyTo, new Replies(host.self(), batch.caller(), batch.sequence(), first, page));
  }
}
