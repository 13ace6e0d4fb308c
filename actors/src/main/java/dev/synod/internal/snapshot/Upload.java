package dev.synod.internal.snapshot;

import dev.synod.internal.snapshot.SnapshotTransfer.AskChunk;
import java.util.ArrayDeque;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.function.BiConsumer;
import org.apache.pekko.util.ByteString;

/** Serves one snapshot to one peer, in the order of its requests, with one part in memory. */
final class Upload {
  /** More than a download has under way. Beyond it, a request is lost. */
  private static final int MAX_WAITING = 256;

  final Snapshot snapshot;
  private final BiConsumer<AskChunk, ByteString> answer;
  private final Queue<AskChunk> waiting = new ArrayDeque<>();
  private ByteString held;
  private long heldFrom;
  private long furthest = -1;
  private boolean loading;

  Upload(Snapshot snapshot, BiConsumer<AskChunk, ByteString> answer) {
    this.snapshot = snapshot;
    this.answer = answer;
    held = snapshot.image().bytes();
  }

  /** Returns whether the peer has got further than before. */
  boolean add(AskChunk ask) {
    if (waiting.size() < MAX_WAITING) {
      waiting.add(ask);
    }
    boolean further = ask.offset() > furthest;
    furthest = Math.max(furthest, ask.offset());
    return further;
  }

  void loaded(long offset, ByteString bytes) {
    loading = false;
    heldFrom = offset;
    held = bytes;
  }

  /** Answers what it can, and returns the offset from which it now needs bytes to be loaded. */
  OptionalLong serve() {
    while (!loading && !waiting.isEmpty()) {
      AskChunk ask = waiting.element();
      long skipped = ask.offset() - heldFrom;
      if (ask.length() == 0) {
        answer.accept(waiting.remove(), ByteString.emptyByteString());
      } else if (skipped >= 0 && skipped < held.size()) {
        answer.accept(waiting.remove(), held.drop((int) skipped).take(ask.length()));
      } else {
        loading = true;
        return OptionalLong.of(ask.offset());
      }
    }
    return OptionalLong.empty();
  }
}
