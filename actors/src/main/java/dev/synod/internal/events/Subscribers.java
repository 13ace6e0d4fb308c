package dev.synod.internal.events;

import dev.synod.internal.events.EventMessage.Subscribe;
import dev.synod.internal.protocol.Payload;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.apache.pekko.util.ByteString;

/**
 * The other nodes that wait for this voter's events. Each is sent one block, and then asks again.
 */
final class Subscribers {
  private static final int MOST = 4096;

  /** A subscriber repeats itself twice in a progress interval, and is forgotten after so many. */
  private static final int SILENT_INTERVALS = 3;

  private record Key(String address, long after) {}

  private record Waiting(Subscribe request, long heardAt) {}

  private final MachineEvents events;
  private final FeedHost host;
  private final Map<Key, Waiting> waiting = new LinkedHashMap<>();

  Subscribers(MachineEvents events) {
    this.events = events;
    host = events.host;
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  void add(Subscribe request) {
    var key = new Key(request.replyTo(), request.after());
    waiting.remove(key);
    if (waiting.size() >= MOST || (request.repeated() && host.hangs())) {
      host.send(request.replyTo(), new EventMessage.Refused(host.self(), request.after()));
    } else if (!answer(request)) {
      waiting.put(key, new Waiting(request, host.now()));
      if (request.repeated()) {
        long last = Objects.requireNonNull(events.replica()).last();
        host.send(
            request.replyTo(), new EventMessage.Subscribed(host.self(), request.after(), last));
      }
    }
  }

  /** The replica has news. */
  void serve() {
    waiting.values().removeIf(subscriber -> answer(subscriber.request()));
  }

  void forgetSilent() {
    long since = host.now() - SILENT_INTERVALS * events.tuning.progressInterval().toNanos();
    waiting.values().removeIf(subscriber -> subscriber.heardAt() - since < 0);
  }

  /** Returns false if there is nothing to say yet. */
  private boolean answer(Subscribe request) {
    long after = request.after();
    EventBuffer buffer = events.replica();
    int frame = events.tuning.maxCommandBytes();
    List<Payload> found =
        buffer == null ? List.of() : buffer.read(after, Math.min(frame, request.maxBytes()));
    if (!found.isEmpty()) {
      send(request.replyTo(), Block.of(after, found), frame);
      return true;
    }
    EventBuffer.Range range = buffer == null ? null : buffer.range();
    if (range == null) {
      host.send(request.replyTo(), new EventMessage.Refused(host.self(), after));
    } else if (after < range.after()) {
      host.send(request.replyTo(), new EventMessage.Dropped(host.self(), after, range.after()));
    }
    return range == null || after < range.after();
  }

  private void send(String address, Block block, int frame) {
    ByteString bytes = block.bytes();
    int checksum = checksumOf(bytes);
    for (int from = 0; from < bytes.size(); from += frame) {
      host.send(
          address,
          new EventMessage.Piece(
              host.self(),
              block.after(),
              block.count(),
              checksum,
              bytes.size(),
              from,
              bytes.drop(from).take(frame)));
    }
  }

  static int checksumOf(ByteString bytes) {
    var checksum = new CRC32C();
    bytes.getByteBuffers().forEach(checksum::update);
    return (int) checksum.getValue();
  }
}
