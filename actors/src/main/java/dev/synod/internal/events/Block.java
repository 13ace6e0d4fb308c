package dev.synod.internal.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.Encoded;
import dev.synod.internal.protocol.Payload;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.util.ByteString;

/**
 * The {@code count} events that follow the offset {@code after}, as they are kept, stored and sent.
 *
 * <pre>
 * event = length:4 [serializer:4 manifestLength:2 manifest] bytes
 * </pre>
 *
 * The sign bit of the length says that the type is there. An event leaves it out when it is that of
 * the one before, so blocks can be joined end to end.
 */
public record Block(long after, int count, ByteString bytes) implements Encoded {
  /** A block, or a page, ends once it holds this much. */
  static final int FULL_BYTES = 64 << 10;

  private static final int HAS_TYPE = Integer.MIN_VALUE;
  private static final int OVERHEAD_BYTES = 160;

  @SuppressWarnings("ByteBufferBackingArray") // The buffer is allocated here.
  static Block of(long after, List<Payload> events) {
    int size = 0;
    for (int index = 0; index < events.size(); index++) {
      Payload event = events.get(index);
      size += Integer.BYTES + event.bytes().size();
      if (needsType(events, index)) {
        size += Integer.BYTES + Character.BYTES + event.manifest().getBytes(UTF_8).length;
      }
    }
    ByteBuffer out = ByteBuffer.allocate(size);
    for (int index = 0; index < events.size(); index++) {
      Payload event = events.get(index);
      if (needsType(events, index)) {
        byte[] manifest = event.manifest().getBytes(UTF_8);
        out.putInt(event.bytes().size() | HAS_TYPE).putInt(event.serializer());
        out.putChar((char) manifest.length).put(manifest);
      } else {
        out.putInt(event.bytes().size());
      }
      event.bytes().copyToBuffer(out);
    }
    return new Block(after, events.size(), ByteString.fromArrayUnsafe(out.array()));
  }

  private static boolean needsType(List<Payload> events, int index) {
    return index == 0
        || events.get(index - 1).serializer() != events.get(index).serializer()
        || !events.get(index - 1).manifest().equals(events.get(index).manifest());
  }

  /**
   * The events of consecutive blocks from that offset on: at least one, and about so many bytes.
   */
  static List<Payload> read(List<Block> blocks, long after, int maxBytes) {
    var events = new ArrayList<Payload>();
    long room = maxBytes;
    for (Block block : blocks) {
      ByteBuffer in = block.bytes.asByteBuffer().slice();
      int serializer = 0;
      String manifest = "";
      for (long offset = block.after + 1; offset <= block.last(); offset++) {
        int length = in.getInt();
        if (length < 0) {
          serializer = in.getInt();
          manifest = block.take(in, in.getChar()).utf8String();
        }
        ByteString bytes = block.take(in, length & ~HAS_TYPE);
        if (offset > after) {
          var event = new Payload(serializer, manifest, bytes);
          room -= bytes.size() + manifest.length() + Integer.BYTES * 4;
          if (room < 0 && !events.isEmpty()) {
            return events;
          }
          events.add(event);
        }
      }
    }
    return events;
  }

  private ByteString take(ByteBuffer in, int length) {
    int from = in.position();
    in.position(from + length);
    return bytes.slice(from, from + length);
  }

  /** The same events in fewer blocks. It copies no bytes. */
  static List<Block> join(List<Block> blocks) {
    var joined = new ArrayList<Block>();
    for (Block block : blocks) {
      Block open = joined.isEmpty() ? null : joined.get(joined.size() - 1);
      if (open == null || open.bytes.size() + block.bytes.size() > FULL_BYTES) {
        joined.add(block);
      } else {
        joined.set(
            joined.size() - 1,
            new Block(open.after, open.count + block.count, open.bytes.concat(block.bytes)));
      }
    }
    return joined;
  }

  long last() {
    return after + count;
  }

  long heapBytes() {
    return OVERHEAD_BYTES + (long) bytes.size();
  }
}
