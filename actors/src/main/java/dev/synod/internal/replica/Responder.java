package dev.synod.internal.replica;

import dev.synod.internal.client.ReplyCache;
import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Fetch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Outcome.Returned;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Submit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs batches for their outcomes, and gets those to the callers that wait at this replica. A
 * caller on this node cannot miss them. For any other they are kept, as far as the node has room.
 */
final class Responder {
  private static final Logger LOG = LoggerFactory.getLogger(Responder.class);

  private record Listener(String replyTo, long throughSequence) {}

  private final ReplicaHost host;
  private final ReplySender sender;
  private final ReplyCache cache;
  private final long window;
  private final Map<Long, Listener> listeners;
  private final Set<Batch.Id> localQueries;
  private Object ownerOfCommands = new Object();
  private Object ownerOfQueries = new Object();

  Responder(ReplicaHost host) {
    this.host = host;
    sender = new ReplySender(host);
    cache = host.calls().memory().sessionReplies;
    window = host.tuning().replyWindowBytes();
    listeners = new BoundedMap<>(host.tuning().sessionsKept());
    localQueries = Collections.newSetFromMap(new BoundedMap<>(2 * host.tuning().batchesInFlight()));
  }

  /** A caller on this node listens for good. Another may move on to a different replica. */
  void listen(Batch.Id batch, String replyTo) {
    Listener old = listeners.remove(batch.caller());
    long through = replyTo.equals(Submit.LOCAL) ? Long.MAX_VALUE : batch.sequence();
    listeners.put(
        batch.caller(),
        new Listener(replyTo, old == null ? through : Math.max(through, old.throughSequence())));
  }

  /** Any other caller listens anew when it repeats its batch. */
  void keepListeners(Predicate<Long> callers) {
    listeners.keySet().removeIf(callers.negate());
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

  /** The outcome of a command, in the form that can be stored. */
  Outcome.Portable portable(Outcome outcome) {
    return sender.portable(outcome, false);
  }

  /** Takes the step for every command, whatever becomes of the outcomes. */
  void applyAll(Batch batch, Function<Command, Outcome> step) {
    String replyTo = listenerOf(batch.id()).orElse(null);
    if (Submit.LOCAL.equals(replyTo)) {
      answerLocally(batch, step);
      return;
    }
    forgetSettled(batch);
    if (replyTo == null) {
      keepSpare(batch, step);
      return;
    }
    var kept = new KeptReplies(false);
    long counted = 0;
    Outcome previous = null;
    for (Command command : batch.commands()) {
      previous = unlessShared(step.apply(command), previous);
      kept.add(
          previous.footprint() > host.tuning().maxReplyBytes() ? portable(previous) : previous);
      if (kept.bytes() - counted > window / 16) {
        if (keep(batch.id(), kept, true)) {
          counted = kept.bytes();
        } else {
          kept.drop(kept.size() - 1);
        }
      }
    }
    answer(replyTo, batch.id(), kept);
  }

  /** For a caller whose replica may fail. Keeps all or none, since that one may have them all. */
  private void keepSpare(Batch batch, Function<Command, Outcome> step) {
    var kept = new KeptReplies(false);
    long counted = 0;
    boolean fits = true;
    Outcome previous = null;
    for (Command command : batch.commands()) {
      previous = unlessShared(step.apply(command), previous);
      if (fits) {
        kept.add(previous);
      }
      if (fits && kept.bytes() - counted > window / 16) {
        fits = keep(batch.id(), kept, false);
        counted = kept.bytes();
      }
    }
    if (!fits || !keep(batch.id(), kept, false)) {
      cache.remove(keyOf(batch.id(), false));
    }
  }

  /**
   * Takes the step for as many queries as fit the window. A repeat gets the first answer, which was
   * given during the call too, since repeats of slow queries would otherwise pile up.
   */
  void evaluate(Batch batch, String replyTo, Function<Command, Outcome> step) {
    if (replyTo.equals(Submit.LOCAL)) {
      if (!localQueries.contains(batch.id())) {
        answerLocally(batch, step);
        localQueries.add(batch.id());
      }
      return;
    }
    forgetSettled(batch);
    if (answerAgain(replyTo, batch.id(), true)) {
      return;
    }
    if (!cache.hasRoom()) {
      String reason = "voter %s has no memory left for replies (synod.call-memory)";
      send(
          replyTo, new Answer.Declined(host.self(), batch.caller(), reason.formatted(host.self())));
      return;
    }
    var kept = new KeptReplies(true);
    for (Command query : batch.commands()) {
      kept.partial = kept.size() > 0 && kept.bytes() >= window;
      if (kept.partial) {
        break;
      }
      kept.add(sender.portable(step.apply(query), true));
    }
    answer(replyTo, batch.id(), kept);
  }

  /** Returns whether this replica still has the batch's outcomes. */
  boolean answerAgain(String replyTo, Batch.Id batch, boolean queries) {
    KeptReplies kept = find(batch, queries);
    if (kept != null) {
      answer(replyTo, batch, kept);
    }
    return kept != null;
  }

  /** If it cannot go on it says nothing, and the caller repeats the batch. */
  void fetch(String replyTo, Payload record) {
    try {
      if (host.codec().decode(record) instanceof Fetch fetch) {
        fetch(replyTo, fetch);
      }
    } catch (Codec.Failure e) {
      LOG.warn("Ignoring an unreadable request for replies from {}", replyTo, e);
    }
  }

  private void fetch(String replyTo, Fetch fetch) {
    KeptReplies ofQueries = find(fetch.batch(), true);
    KeptReplies kept = ofQueries == null ? find(fetch.batch(), false) : ofQueries;
    if (kept == null || fetch.index() < kept.index) {
      return;
    }
    if (fetch.index() >= kept.size()) {
      cache.remove(keyOf(fetch.batch(), kept.queries));
    } else {
      kept.advance(fetch);
      answer(replyTo, fetch.batch(), kept);
    }
  }

  /** The state has been replaced, and what the old one replied may have been wrong. */
  void forgetOutcomes() {
    release();
    ownerOfCommands = new Object();
    ownerOfQueries = new Object();
  }

  private void answer(String replyTo, Batch.Id batch, KeptReplies kept) {
    if (replyTo.equals(Submit.LOCAL)) {
      sender.sendPage(replyTo, batch, kept.index, kept.rest());
      cache.remove(keyOf(batch, kept.queries));
      return;
    }
    // The link queues without regard to size. What it holds counts here until the caller has it.
    boolean paced = sender.sendWindow(replyTo, batch, kept) > window / 16;
    keep(batch, kept, paced);
    if (kept.partial) {
      postpone(replyTo, batch, kept.size());
    }
    if (paced) {
      send(replyTo, new Answer.Paused(host.self(), batch.caller(), batch.sequence()));
    }
  }

  /** Hands the outcomes over a window at a time, so that callbacks can free them meanwhile. */
  private void answerLocally(Batch batch, Function<Command, Outcome> step) {
    var page = new ArrayList<Outcome>();
    int first = 0;
    long bytes = 0;
    Outcome previous = null;
    for (Command command : batch.commands()) {
      if (bytes >= window) {
        sender.sendPage(Submit.LOCAL, batch.id(), first, page);
        first += page.size();
        if (batch.holdsQueries()) {
          postpone(Submit.LOCAL, batch.id(), first);
          return;
        }
        page = new ArrayList<>();
        bytes = 0;
      }
      previous = unlessShared(step.apply(command), previous);
      page.add(previous);
      bytes += previous.footprint();
    }
    sender.sendPage(Submit.LOCAL, batch.id(), first, page);
  }

  private void postpone(String replyTo, Batch.Id batch, int first) {
    send(replyTo, new Answer.Postponed(host.self(), batch.caller(), batch.sequence(), first));
  }

  /** One object that is given as reply after reply takes its memory only once. */
  @SuppressWarnings("ReferenceEquality")
  private static Outcome unlessShared(Outcome outcome, @Nullable Outcome previous) {
    if (outcome instanceof Returned now
        && previous instanceof Returned before
        && now.reply() == before.reply()) {
      return before.footprint() == 0 ? before : new Returned(now.reply(), 0);
    }
    return outcome;
  }

  private boolean keep(Batch.Id batch, KeptReplies kept, boolean owed) {
    return cache.put(keyOf(batch, kept.queries), kept, kept.bytes(), owed);
  }

  private @Nullable KeptReplies find(Batch.Id batch, boolean queries) {
    return cache.find(keyOf(batch, queries), KeptReplies.class);
  }

  private void forgetSettled(Batch batch) {
    var unsettled = new Batch.Id(batch.caller(), batch.settled());
    cache.removeBefore(keyOf(unsettled, batch.holdsQueries()), host.tuning().batchesInFlight());
  }

  void release() {
    cache.removeAll(ownerOfCommands);
    cache.removeAll(ownerOfQueries);
  }

  private ReplyCache.Key keyOf(Batch.Id batch, boolean queries) {
    Object owner = queries ? ownerOfQueries : ownerOfCommands;
    return new ReplyCache.Key(owner, batch.caller(), batch.sequence());
  }
}
