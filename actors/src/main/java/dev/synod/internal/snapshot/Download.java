package dev.synod.internal.snapshot;

import dev.synod.internal.Tuning;
import dev.synod.internal.snapshot.SnapshotTransfer.Chunk;
import dev.synod.paxos.ProcessId;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import org.apache.pekko.util.ByteString;

/**
 * Receives one snapshot from one peer. Two replicas may write one state as different bytes, so a
 * download never changes its source.
 *
 * <p>The source answers in order. So a chunk is asked for again only once a later request has been
 * answered, and silence, which may be a slow link, brings a probe and no repeat. About one tick's
 * worth of bytes is under way, so that heartbeats on the same link never queue for long.
 */
final class Download {
  private static final int MIN_WINDOW = 32 << 10;
  private static final int MAX_REQUESTS = 64;

  /** Sends a request to the source, and returns its ticket. */
  interface Asker {
    long ask(long offset, int length);
  }

  private record Request(long ticket, int length) {}

  final ProcessId source;
  final Snapshot header;
  final long size;

  /** The last ticket that was issued before this download. */
  final long since;

  final SnapshotWriter writer;
  private final Tuning tuning;
  private final Asker asker;
  private final NavigableMap<Long, Request> underWay = new TreeMap<>();
  private final Map<Long, ByteString> early = new TreeMap<>();
  private final CRC32C checksum = new CRC32C();
  private long asked;
  private long written;
  private long bytesThisTick;
  private long bytesLastTick;

  Download(Chunk first, long since, SnapshotWriter writer, Tuning tuning, Asker asker) {
    source = first.sender();
    header = first.header();
    size = first.size();
    this.since = since;
    this.writer = writer;
    this.tuning = tuning;
    this.asker = asker;
  }

  long written() {
    return written;
  }

  boolean isComplete() {
    return written == size;
  }

  /** Whether the complete bytes are those that were written. Format 1 does not say. */
  boolean isIntact() {
    return header.summary().isEmpty() || header.checksum() == (int) checksum.getValue();
  }

  void receive(Chunk chunk) {
    Request request = chunk.bytes().isEmpty() ? null : underWay.remove(chunk.offset());
    if (request != null) {
      ByteString bytes = chunk.bytes().take(request.length());
      early.put(chunk.offset(), bytes);
      bytesThisTick += bytes.size();
      if (bytes.size() < request.length()) {
        ask(chunk.offset() + bytes.size(), request.length() - bytes.size());
      }
    }
    for (ByteString next = early.remove(written); next != null; next = early.remove(written)) {
      next.getByteBuffers().forEach(checksum::update);
      writer.write(next);
      written += next.size();
    }
    for (var lost : new TreeMap<>(underWay).entrySet()) {
      if (lost.getValue().ticket() < chunk.ticket()) {
        ask(lost.getKey(), lost.getValue().length());
      }
    }
    askForMore();
  }

  void askForMore() {
    long limit = Math.max(tuning.windowBytes(), 2L * tuning.maxBatchBytes());
    long window = Math.min(limit, MIN_WINDOW + Math.max(bytesThisTick, bytesLastTick));
    int length = (int) Math.min(tuning.maxBatchBytes(), window / 2);
    while (asked < size
        && asked + length - written <= window
        && underWay.size() < MAX_REQUESTS
        && writer.hasRoom()) {
      int wanted = (int) Math.min(length, size - asked);
      ask(asked, wanted);
      asked += wanted;
    }
  }

  /** Returns whether the source has been silent since the last tick, though it was asked. */
  boolean tick() {
    boolean silent = bytesThisTick == 0 && !underWay.isEmpty();
    bytesLastTick = bytesThisTick;
    bytesThisTick = 0;
    if (silent) {
      asker.ask(written, 0);
    }
    return silent;
  }

  private void ask(long offset, int length) {
    underWay.put(offset, new Request(asker.ask(offset, length), length));
  }
}
