package dev.synod.cluster.internal.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLException;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

class HandshakeTest {
  private static final ByteString SECRET = Secrets.newSecret();
  private static final Handshake.Verifier CONTENT = pipeline -> {};
  private static final Handshake.Verifier OBJECTING =
      pipeline -> {
        throw new SSLException("not this one");
      };

  private static final class End {
    final Handshake handshake;
    final EmbeddedChannel channel =
        new EmbeddedChannel() {
          @Override
          protected SocketAddress remoteAddress0() {
            return InetSocketAddress.createUnresolved("other", 1);
          }
        };

    End(Handshake handshake) {
      this.handshake = handshake;
      channel.freezeTime();
      handshake.install(channel);
      channel.pipeline().fireChannelActive();
    }

    byte[] said() {
      ByteBuf bytes = channel.readOutbound();
      try {
        return bytes == null ? new byte[0] : ByteBufUtil.getBytes(bytes);
      } finally {
        if (bytes != null) {
          bytes.release();
        }
      }
    }

    void hear(byte[] bytes) {
      if (channel.isOpen()) {
        channel.writeInbound(Unpooled.wrappedBuffer(bytes));
      }
    }

    boolean hasAdmitted() {
      return handshake.result.isDone() && !handshake.result.isCompletedExceptionally();
    }

    void assertClosesByTheDeadline() {
      channel.advanceTimeBy(Handshake.DEADLINE.toMillis(), TimeUnit.MILLISECONDS);
      channel.runPendingTasks();
      assertThat(hasAdmitted()).isFalse();
      assertThat(channel.isOpen()).isFalse();
    }
  }

  private static End listener(ByteString secret, Handshake.Verifier verifier) {
    return new End(new Handshake.Listener(secret, verifier));
  }

  private static End dialler(ByteString secret, Handshake.Verifier verifier) {
    return new End(
        new Handshake.Dialler(secret, verifier, "dialler:1", 7, "listener:2", Traffic.BULK));
  }

  private static void talk(End listener, End dialler, UnaryOperator<byte[]> toListener) {
    dialler.hear(listener.said());
    listener.hear(toListener.apply(dialler.said()));
    dialler.hear(listener.said());
  }

  @Test
  void endsThatShareTheSecretAdmitEachOther() {
    End listener = listener(SECRET, CONTENT);
    End dialler = dialler(SECRET, CONTENT);

    talk(listener, dialler, bytes -> bytes);

    assertThat(listener.handshake.result)
        .isCompletedWithValue(new Admitted(listener.channel, "dialler:1", 7, Traffic.BULK, false));
    assertThat(dialler.handshake.result)
        .isCompletedWithValue(
            new Admitted(
                dialler.channel, "listener:2", Secrets.processOf(SECRET), Traffic.BULK, true));
  }

  @Test
  void anotherSecretOrAnObjectionOfTlsAdmitsNeitherEnd() {
    End[][] pairs = {
      {listener(SECRET, CONTENT), dialler(Secrets.newSecret(), CONTENT)},
      {listener(SECRET, OBJECTING), dialler(SECRET, CONTENT)},
      {listener(SECRET, CONTENT), dialler(SECRET, OBJECTING)}
    };
    for (End[] pair : pairs) {
      talk(pair[0], pair[1], bytes -> bytes);
      pair[0].assertClosesByTheDeadline();
      pair[1].assertClosesByTheDeadline();
    }
  }

  @Test
  void aListenerThatReturnsTheDiallersOwnProofIsRefused() {
    End dialler = dialler(SECRET, CONTENT);
    dialler.hear(listener(Secrets.newSecret(), CONTENT).said());
    byte[] claim = dialler.said();

    dialler.hear(Arrays.copyOfRange(claim, claim.length - Secrets.PROOF_BYTES, claim.length));

    assertThat(dialler.hasAdmitted()).isFalse();
    assertThat(dialler.channel.isOpen()).isFalse();
  }

  @Test
  void aClaimCanBeNeitherRepeatedNorAltered() {
    End first = listener(SECRET, CONTENT);
    End dialler = dialler(SECRET, CONTENT);
    dialler.hear(first.said());
    byte[] claim = dialler.said();
    End second = listener(SECRET, CONTENT);
    second.hear(claim);
    second.assertClosesByTheDeadline();

    for (int index = 0; index < claim.length; index++) {
      int altered = index;
      End listener = listener(SECRET, CONTENT);
      talk(
          listener,
          dialler(SECRET, CONTENT),
          bytes -> {
            bytes[altered] ^= 2;
            return bytes;
          });
      listener.assertClosesByTheDeadline();
    }
  }

  @Test
  void aStrangersBytesCloseEitherEndWithinAKilobyteAndReachNothing() {
    for (int seed = 0; seed < 500; seed++) {
      var random = new Random(seed);
      End end = seed % 4 == 0 ? dialler(SECRET, CONTENT) : listener(SECRET, CONTENT);
      for (int sent = 0; sent < 1024; ) {
        byte[] bytes = Samples.bytes(random, 1 + random.nextInt(40));
        for (int i = 0; seed % 2 == 1 && i < bytes.length; i++) {
          // Small numbers get past the checks of the header.
          bytes[i] &= 1;
        }
        end.hear(bytes);
        sent += bytes.length;
      }
      assertThat(end.channel.isOpen()).as("seed %d", seed).isFalse();
      assertThat(end.hasAdmitted()).isFalse();
      assertThat(end.channel.inboundMessages()).isEmpty();
    }
  }

  @Test
  void bytesThatTlsSwallowsAreCountedToo() {
    End listener = listener(SECRET, CONTENT);
    var pipeline = listener.channel.pipeline();
    pipeline.addBefore(
        pipeline.context(listener.handshake).name(),
        "swallows",
        new SimpleChannelInboundHandler<ByteBuf>() {
          @Override
          protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {}
        });

    listener.hear(new byte[Handshake.MAX_BYTES]);
    assertThat(listener.channel.isOpen()).isTrue();
    listener.hear(new byte[1]);
    assertThat(listener.channel.isOpen()).isFalse();
  }
}
