package dev.synod.cluster.internal.link;

import dev.synod.internal.wire.PackedEnvelope;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.codec.CorruptedFrameException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.pekko.util.ByteString;

/**
 * The bytes of an open connection. A frame is the messages that one write carries, for any groups.
 * A message is its attachments and then its CBOR, each after four bytes of length, which is negated
 * for an attachment. A length of zero is a ping.
 */
final class Frames {
  private Frames() {}

  static ByteBuf write(List<PackedEnvelope> messages, ByteBufAllocator allocator) {
    int size = 0;
    for (PackedEnvelope message : messages) {
      size += message.size() + Integer.BYTES * (1 + message.attachments().size());
    }
    ByteBuf frame = allocator.ioBuffer(size);
    for (PackedEnvelope message : messages) {
      for (ByteString attachment : message.attachments()) {
        frame.writeInt(-attachment.size());
        int copied =
            attachment.copyToBuffer(frame.nioBuffer(frame.writerIndex(), attachment.size()));
        frame.writerIndex(frame.writerIndex() + copied);
      }
      frame.writeInt(message.cbor().size()).writeBytes(message.cbor().toArrayUnsafe());
    }
    return frame;
  }

  static ByteBuf ping(ByteBufAllocator allocator) {
    return allocator.ioBuffer(Integer.BYTES).writeInt(0);
  }

  /** Copies each byte once, into the array that keeps it, and holds at most one message. */
  static final class Reader {
    private static final byte[] NOTHING = {};

    private final int maxMessageBytes;
    private final Consumer<PackedEnvelope> consumer;
    private final List<ByteString> attachments = new ArrayList<>();
    private int messageBytes;
    private int length;
    private int lengthBytesRead;
    private byte[] part = NOTHING;
    private int partBytesRead;

    Reader(int maxMessageBytes, Consumer<PackedEnvelope> consumer) {
      this.maxMessageBytes = maxMessageBytes;
      this.consumer = consumer;
    }

    /** Reads all of the buffer, which may begin and end anywhere in a frame. */
    void read(ByteBuf in) {
      while (in.isReadable()) {
        if (lengthBytesRead < Integer.BYTES) {
          length = (length << Byte.SIZE) | in.readUnsignedByte();
          if (++lengthBytesRead == Integer.BYTES) {
            beginPart();
          }
        } else {
          int count = Math.min(in.readableBytes(), part.length - partBytesRead);
          in.readBytes(part, partBytesRead, count);
          partBytesRead += count;
          if (partBytesRead == part.length) {
            endPart();
          }
        }
      }
    }

    private void beginPart() {
      long size = Math.abs((long) length);
      if (size == 0) {
        lengthBytesRead = 0;
      } else if (messageBytes + size > maxMessageBytes) {
        throw new CorruptedFrameException(
            "A message exceeds this node's pekko.remote.artery.advanced.maximum-frame-size");
      } else if (length < 0 && size < PackedEnvelope.MIN_ATTACHMENT_BYTES) {
        throw new CorruptedFrameException("An attachment has only " + size + " bytes");
      } else {
        part = new byte[(int) size];
        messageBytes += part.length;
      }
    }

    private void endPart() {
      ByteString bytes = ByteString.fromArrayUnsafe(part);
      part = NOTHING;
      partBytesRead = 0;
      lengthBytesRead = 0;
      if (length < 0) {
        attachments.add(bytes);
        return;
      }
      var message = new PackedEnvelope(bytes, List.copyOf(attachments));
      attachments.clear();
      messageBytes = 0;
      consumer.accept(message);
    }
  }
}
