package dev.synod.internal.client;

import dev.synod.internal.client.ReplyCredit.Claim;
import dev.synod.internal.protocol.Answer.Piece;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Fetch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** The calls of one batch that has been sent. {@link CallQueue} guards it. */
final class SentBatch {
  final long sequence;
  private final @Nullable Call[] calls;
  private final Consumer<Call> whenSettled;
  private final @Nullable Claim claim;
  private final long claimLapses;
  private int unsettled;
  private int replies;
  private long replyBytes;

  /** The last piece so far of a reply that is incomplete, and the bytes up to its end. */
  private @Nullable Piece lastPiece;

  private ByteString assembled = ByteString.emptyByteString();

  SentBatch(
      long sequence,
      List<Call> calls,
      Consumer<Call> whenSettled,
      @Nullable Claim claim,
      long claimLapses) {
    this.sequence = sequence;
    this.calls = calls.toArray(new Call[0]);
    this.whenSettled = whenSettled;
    this.claim = claim;
    this.claimLapses = claimLapses;
    unsettled = calls.size();
  }

  int size() {
    return calls.length;
  }

  boolean isSettled() {
    return unsettled == 0;
  }

  OptionalLong averageReplyBytes() {
    return replies == 0 ? OptionalLong.empty() : OptionalLong.of(replyBytes / replies);
  }

  void reply(int index, Outcome outcome) {
    if (isAwaited(index)) {
      replies++;
      replyBytes += outcome.footprint();
      settle(index, outcome);
    }
  }

  /** Pieces are taken in order only. What is missed is fetched again. */
  void assemble(Piece piece) {
    boolean continues =
        lastPiece != null
            && lastPiece.index() == piece.index()
            && lastPiece.edition() == piece.edition();
    if (piece.index() != firstAwaited() || piece.offset() != (continues ? assembled.size() : 0)) {
      return;
    }
    Payload part = piece.part();
    assembled = continues ? assembled.concat(part.bytes()) : part.bytes();
    lastPiece = piece;
    if (assembled.size() >= piece.size()) {
      var whole = new Payload(part.serializer(), part.manifest(), assembled);
      reply(piece.index(), new Outcome.Serialized(whole));
    }
  }

  /** Asks for the first thing that is missing. */
  Fetch fetch(Batch.Id batch) {
    int index = firstAwaited();
    return lastPiece != null && lastPiece.index() == index
        ? new Fetch(batch, index, lastPiece.edition(), assembled.size())
        : new Fetch(batch, index, 0, 0);
  }

  /** Takes back the calls from index {@code first} on, the last one first. */
  void withdraw(int first, Consumer<Call> taker) {
    for (int index = calls.length - 1; index >= Math.max(0, first); index--) {
      Call call = remove(index);
      if (call != null) {
        taker.accept(call);
      }
    }
    if (isSettled() && claim != null) {
      claim.release();
    }
  }

  void settleIf(Predicate<Call> condition, Outcome outcome) {
    for (int index = 0; index < calls.length; index++) {
      Call call = calls[index];
      if (call != null && condition.test(call)) {
        settle(index, outcome);
      }
    }
  }

  /** A machine that does not answer must not keep the others waiting. */
  void lapse(long now) {
    if (claim != null && claim.isGranted() && now - claimLapses >= 0) {
      claim.release();
    }
  }

  private void settle(int index, Outcome outcome) {
    Call call = remove(index);
    if (call != null) {
      // The replies take their room until the last has been handed to its callback.
      call.claim = isSettled() ? claim : null;
      whenSettled.accept(call.settle(outcome));
    }
  }

  private @Nullable Call remove(int index) {
    Call call = calls[index];
    if (call != null) {
      calls[index] = null;
      unsettled--;
      if (lastPiece != null && lastPiece.index() == index) {
        lastPiece = null;
        assembled = ByteString.emptyByteString();
      }
    }
    return call;
  }

  private boolean isAwaited(int index) {
    return index >= 0 && index < calls.length && calls[index] != null;
  }

  private int firstAwaited() {
    int index = 0;
    while (index < calls.length && calls[index] == null) {
      index++;
    }
    return index;
  }
}
