package dev.synod.cluster.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.wire.PackedEnvelope;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.CorruptedFrameException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

class FramesTest {
  private static final int LIMIT = 32 << 10;

  private final List<PackedEnvelope> read = new ArrayList<>();

  private static byte[] frameOf(List<Envelope> messages) {
    ByteBuf frame =
        Frames.write(messages.stream().map(PackedEnvelope::of).toList(), ByteBufAllocator.DEFAULT);
    try {
      return ByteBufUtil.getBytes(frame);
    } finally {
      frame.release();
    }
  }

  private static List<Envelope> someMessages(Random random) {
    return Stream.generate(() -> Samples.any(random)).limit(1 + random.nextInt(4)).toList();
  }

  private static void feed(Frames.Reader reader, byte[] bytes, Random random) {
    ByteBuf in = Unpooled.wrappedBuffer(bytes);
    while (in.isReadable()) {
      int piece = 1 + random.nextInt(random.nextBoolean() ? 5 : 5000);
      reader.read(in.readSlice(Math.min(piece, in.readableBytes())));
    }
  }

  @Test
  void messagesArriveWholeAndInOrderWhereverTheBytesAreCut() throws IOException {
    var random = new Random(1);
    var reader = new Frames.Reader(LIMIT, read::add);
    var sent = new ArrayList<Envelope>();
    for (int frame = 0; frame < 300; frame++) {
      List<Envelope> messages = someMessages(random);
      sent.addAll(messages);
      feed(reader, frameOf(messages), random);
      feed(reader, new byte[Integer.BYTES * random.nextInt(3)], random);
    }

    assertThat(read).hasSameSizeAs(sent);
    for (int i = 0; i < sent.size(); i++) {
      assertThat(read.get(i).unpack()).isEqualTo(sent.get(i));
    }
  }

  @Test
  void packingCopiesNoLongValue() {
    ByteString value = ByteString.fromArrayUnsafe(new byte[16 << 10]);

    PackedEnvelope packed = PackedEnvelope.of(Samples.page(List.of(value)));

    assertThat(packed.attachments()).singleElement().isSameAs(value);
    assertThat(packed.cbor().size()).isLessThan(100);
  }

  @Test
  void damagedBytesEndTheConnectionOrLoseAMessageAndDoNothingElse() {
    int ended = 0;
    int lost = 0;
    for (int seed = 0; seed < 3000; seed++) {
      var random = new Random(seed);
      byte[] bytes = seed % 10 == 0 ? Samples.bytes(random, 200) : frameOf(someMessages(random));
      for (int damage = random.nextInt(4); damage >= 0; damage--) {
        // Most of a frame is values, and its last bytes are always CBOR.
        int reach = random.nextBoolean() ? bytes.length : Math.min(60, bytes.length);
        bytes[bytes.length - 1 - random.nextInt(reach)] = (byte) random.nextInt();
      }
      read.clear();
      try {
        feed(new Frames.Reader(LIMIT, read::add), bytes, random);
      } catch (CorruptedFrameException e) {
        ended++;
      }
      for (PackedEnvelope message : read) {
        assertThat(message.size()).as("seed %d", seed).isLessThanOrEqualTo(LIMIT);
        try {
          assertThat(message.unpack().message()).as("seed %d", seed).isNotNull();
        } catch (IOException e) {
          lost++;
        }
      }
    }
    assertThat(ended).isGreaterThan(100);
    assertThat(lost).isGreaterThan(100);
  }

  @Test
  void aLengthIsRefusedBeforeItsBytesAreAwaited() {
    for (int length : List.of(LIMIT + 1, Integer.MAX_VALUE, Integer.MIN_VALUE, -LIMIT - 1, -1)) {
      assertThatThrownBy(() -> new Frames.Reader(LIMIT, read::add).read(Unpooled.copyInt(length)))
          .isInstanceOf(CorruptedFrameException.class);
    }
  }

  @Test
  void attachmentsWithoutEndAreRefused() {
    var reader = new Frames.Reader(LIMIT, read::add);
    Runnable attach = () -> reader.read(Unpooled.buffer().writeInt(-1024).writeZero(1024));
    for (int i = 0; i < LIMIT / 1024; i++) {
      attach.run();
    }
    assertThatThrownBy(attach::run).isInstanceOf(CorruptedFrameException.class);
  }
}
