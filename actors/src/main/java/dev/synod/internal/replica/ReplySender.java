package dev.synod.internal.replica;

import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Outcome.Failed;
import dev.synod.internal.protocol.Outcome.Kind;
import dev.synod.internal.protocol.Outcome.Portable;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Reasons;
import java.util.ArrayList;
import java.util.List;

/** Turns outcomes into messages that fit a frame: pages of small ones, and pieces of large ones. */
final class ReplySender {
  private final ReplicaHost host;

  ReplySender(ReplicaHost host) {
    this.host = host;
  }

  /** Sends a window's worth from where the caller has got to, and returns how much that was. */
  long sendWindow(String replyTo, Batch.Id batch, KeptReplies kept) {
    long window = host.tuning().replyWindowBytes();
    int frame = host.tuning().maxBatchBytes();
    var page = new ArrayList<Outcome>();
    long pageBytes = 0;
    long sent = 0;
    int index = kept.index;
    for (; index < kept.size() && sent < window; index++) {
      Portable outcome = portable(kept.get(index), kept.queries);
      kept.set(index, outcome);
      if (!page.isEmpty() && pageBytes + outcome.weight() > frame) {
        sendPage(replyTo, batch, index - page.size(), page);
        page = new ArrayList<>();
        pageBytes = 0;
      }
      if (outcome instanceof Outcome.Serialized large && large.weight() > frame) {
        sendPieces(replyTo, batch, kept, index, large.reply(), window - sent);
      } else {
        page.add(outcome);
        pageBytes += outcome.weight();
      }
      sent += outcome.weight();
    }
    if (!page.isEmpty() || kept.size() == 0) {
      sendPage(replyTo, batch, index - page.size(), page);
    }
    return sent;
  }

  void sendPage(String replyTo, Batch.Id batch, int first, List<Outcome> page) {
    var replies = new Answer.Replies(host.self(), batch.caller(), batch.sequence(), first, page);
    host.answers().accept(replyTo, replies);
  }

  private void sendPieces(
      String replyTo, Batch.Id batch, KeptReplies kept, int index, Payload reply, long room) {
    if (kept.edition == 0) {
      kept.edition = host.calls().random().getAsLong() | 1;
    }
    int size = reply.bytes().size();
    int start = index == kept.index ? kept.offset : 0;
    for (int offset = start; offset < size && offset - start < room; ) {
      int end = offset + Math.min(size - offset, host.tuning().maxCommandBytes());
      var part =
          new Payload(reply.serializer(), reply.manifest(), reply.bytes().slice(offset, end));
      var piece =
          new Answer.Piece(
              host.self(),
              batch.caller(),
              batch.sequence(),
              index,
              kept.edition,
              size,
              offset,
              part);
      host.answers().accept(replyTo, piece);
      offset = end;
    }
  }

  Portable portable(Outcome outcome, boolean query) {
    if (outcome instanceof Outcome.Thrown thrown) {
      return new Failed(Kind.MACHINE, thrown.reason());
    }
    return outcome instanceof Outcome.Returned returned
        ? serialize(returned.reply(), query)
        : (Portable) outcome;
  }

  private Portable serialize(Object reply, boolean query) {
    Payload payload;
    try {
      payload = host.codec().encode(reply);
    } catch (RuntimeException | Error e) {
      return Failed.withoutReply(query, "cannot be sent. " + Reasons.describe(e));
    }
    long limit = host.tuning().maxReplyBytes();
    if (payload.bytes().size() > limit) {
      return Failed.tooLarge(query, reply.getClass().getTypeName(), payload.bytes().size(), limit);
    }
    return new Outcome.Serialized(payload);
  }
}
