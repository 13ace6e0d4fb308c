package dev.synod.internal.events;

import dev.synod.internal.events.EventMessage.Piece;
import dev.synod.paxos.ProcessId;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** This node's wait for the block that follows one offset, and what the voters have said of it. */
final class Subscription {
  final long after;

  /** The voters that no longer have it, this node included, and what each has instead. */
  final Map<ProcessId, Long> dropped = new HashMap<>();

  long droppedSince;
  @Nullable ProcessId voter;
  boolean answered = true;

  /** When the present voter, and when any, was first asked without an answer. */
  long askedSince;

  long silentSince;
  long dueAt;

  private final NavigableMap<Integer, ByteString> pieces = new TreeMap<>();
  private int checksum;

  Subscription(long after, long now) {
    this.after = after;
    dueAt = now;
  }

  void asked(ProcessId next, long now) {
    silentSince = answered ? now : silentSince;
    askedSince = answered || !next.equals(voter) ? now : askedSince;
    answered = false;
    voter = next;
  }

  void droppedBy(ProcessId by, long retainedAfter, long now) {
    if (dropped.isEmpty()) {
      droppedSince = now;
    }
    dropped.put(by, retainedAfter);
  }

  /** Returns the block, once it has all of its pieces. */
  @Nullable Block add(Piece piece) {
    if (piece.checksum() != checksum) {
      checksum = piece.checksum();
      pieces.clear();
    }
    pieces.put(piece.from(), piece.bytes());
    if (pieces.values().stream().mapToLong(ByteString::size).sum() < piece.size()) {
      return null;
    }
    ByteString whole = pieces.values().stream().reduce(ByteString::concat).orElseThrow().compact();
    pieces.clear();
    return Subscribers.checksumOf(whole) == checksum
        ? new Block(after, piece.count(), whole)
        : null;
  }
}
