package dev.synod.cluster.internal.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.util.ByteString;

/**
 * How each end of a new connection shows that it knows the listener's secret, without sending it.
 *
 * <pre>
 * listener: MAGIC, nonce
 * dialler:  nonce, traffic, length of address, process, address, proof
 * listener: proof
 * </pre>
 *
 * A proof is an HMAC of the end's role and of all that came before the first proof.
 */
// Netty reports a failed write or close to exceptionCaught, or by closing.
@SuppressWarnings("FutureReturnValueIgnored")
abstract sealed class Handshake extends ByteToMessageDecoder {
  static final Duration DEADLINE = Duration.ofSeconds(5);

  /** Room for TLS with a long chain of certificates. */
  static final int MAX_BYTES = 64 << 10;

  /** "SYNLINK" and a version. Ends that differ in it leave their traffic to Artery. */
  private static final long MAGIC = 0x53594e4c494e4b01L;

  private static final int NONCE_BYTES = 16;
  private static final int MAX_ADDRESS_BYTES = 512;
  private static final byte DIALLER = 'D';
  private static final byte LISTENER = 'L';

  /** Checks what TLS has established about the other end. */
  @FunctionalInterface
  interface Verifier {
    void verify(ChannelPipeline pipeline) throws IOException;
  }

  /** Completes on the channel's loop. Whoever takes the channel must add a handler at once. */
  final CompletableFuture<Admitted> result = new CompletableFuture<>();

  private final ByteString secret;
  private final Verifier verifier;
  private final ByteLimit limit = new ByteLimit();

  private Handshake(ByteString secret, Verifier verifier) {
    this.secret = secret;
    this.verifier = verifier;
  }

  /** Adds this behind TLS, if the channel has that, and closes a channel that fails or dawdles. */
  final void install(Channel channel) {
    channel.pipeline().addFirst(limit).addLast(this);
    var deadline =
        channel
            .eventLoop()
            .schedule(
                () -> result.completeExceptionally(new IOException("it did not answer in time")),
                DEADLINE.toMillis(),
                TimeUnit.MILLISECONDS);
    result.whenComplete(
        (admitted, failure) -> {
          deadline.cancel(false);
          if (failure != null) {
            channel.close();
          }
        });
  }

  @Override
  protected final void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused)
      throws IOException {
    if (result.isDone()) {
      in.skipBytes(in.readableBytes());
    } else {
      read(context, in);
    }
  }

  abstract void read(ChannelHandlerContext context, ByteBuf in) throws IOException;

  @Override
  public final void channelInactive(ChannelHandlerContext context) throws Exception {
    result.completeExceptionally(new IOException("it closed the connection"));
    super.channelInactive(context);
  }

  @Override
  public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    result.completeExceptionally(cause);
  }

  final void verifyTls(ChannelHandlerContext context) throws IOException {
    verifier.verify(context.pipeline());
  }

  final byte[] proof(byte role, byte[] challenge, byte[] claim) {
    return Secrets.proof(secret, role, challenge, claim);
  }

  /** Bytes that came with the last of the handshake pass on to the next handler. */
  final void admit(ChannelHandlerContext context, String peer, long process, Traffic traffic) {
    result.complete(
        new Admitted(context.channel(), peer, process, traffic, this instanceof Dialler));
    context.pipeline().remove(limit).remove(this);
  }

  private static void requireProof(byte[] expected, ByteBuf in) throws ProtocolException {
    if (!MessageDigest.isEqual(expected, take(in, Secrets.PROOF_BYTES))) {
      throw new ProtocolException("it does not know the secret");
    }
  }

  private static byte[] take(ByteBuf in, int count) {
    return ByteBufUtil.getBytes(in.readSlice(count));
  }

  static final class Listener extends Handshake {
    private static final int BEFORE_PROCESS = NONCE_BYTES + Byte.BYTES + Short.BYTES;
    private static final int BEFORE_ADDRESS = BEFORE_PROCESS + Long.BYTES;

    private final byte[] challenge = Secrets.random(NONCE_BYTES);

    Listener(ByteString secret, Verifier verifier) {
      super(secret, verifier);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      context.writeAndFlush(context.alloc().buffer().writeLong(MAGIC).writeBytes(challenge));
    }

    @Override
    void read(ChannelHandlerContext context, ByteBuf in) throws IOException {
      if (in.readableBytes() < BEFORE_PROCESS) {
        return;
      }
      int traffic = in.getUnsignedByte(in.readerIndex() + NONCE_BYTES);
      int addressBytes = in.getUnsignedShort(in.readerIndex() + NONCE_BYTES + Byte.BYTES);
      if (traffic >= Traffic.ALL.size() || addressBytes > MAX_ADDRESS_BYTES) {
        throw new ProtocolException("it is not Synod");
      }
      if (in.readableBytes() < BEFORE_ADDRESS + addressBytes + Secrets.PROOF_BYTES) {
        return;
      }
      verifyTls(context);
      byte[] claim = take(in, BEFORE_ADDRESS + addressBytes);
      requireProof(proof(DIALLER, challenge, claim), in);
      context.writeAndFlush(Unpooled.wrappedBuffer(proof(LISTENER, challenge, claim)));
      admit(
          context,
          new String(claim, BEFORE_ADDRESS, addressBytes, UTF_8),
          ByteBuffer.wrap(claim).getLong(BEFORE_PROCESS),
          Traffic.ALL.get(traffic));
    }
  }

  static final class Dialler extends Handshake {
    private final String peer;
    private final long listener;
    private final Traffic traffic;
    private final byte[] claim;
    private byte[] challenge = {};

    Dialler(
        ByteString secret,
        Verifier verifier,
        String self,
        long process,
        String peer,
        Traffic traffic) {
      super(secret, verifier);
      this.peer = peer;
      listener = Secrets.processOf(secret);
      this.traffic = traffic;
      byte[] address = self.getBytes(UTF_8);
      claim =
          ByteBufUtil.getBytes(
              Unpooled.buffer()
                  .writeBytes(Secrets.random(NONCE_BYTES))
                  .writeByte(Traffic.ALL.indexOf(traffic))
                  .writeShort(address.length)
                  .writeLong(process)
                  .writeBytes(address));
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      // Dialling a free local port can connect a socket to itself, and keep a peer from that port.
      if (context.channel().localAddress().equals(context.channel().remoteAddress())) {
        result.completeExceptionally(new IOException("nothing listens there"));
      }
    }

    @Override
    void read(ChannelHandlerContext context, ByteBuf in) throws IOException {
      if (challenge.length == 0 && in.readableBytes() >= Long.BYTES + NONCE_BYTES) {
        verifyTls(context);
        if (in.readLong() != MAGIC) {
          throw new ProtocolException("it is not Synod, or speaks another version of the link");
        }
        challenge = take(in, NONCE_BYTES);
        context.writeAndFlush(Unpooled.wrappedBuffer(claim, proof(DIALLER, challenge, claim)));
      } else if (challenge.length > 0 && in.readableBytes() >= Secrets.PROOF_BYTES) {
        requireProof(proof(LISTENER, challenge, claim), in);
        admit(context, peer, listener, traffic);
      }
    }
  }

  /** Stands before TLS, which might swallow bytes without end. */
  private final class ByteLimit extends ChannelInboundHandlerAdapter {
    private long count;

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
      var bytes = (ByteBuf) read;
      count += bytes.readableBytes();
      if (count > MAX_BYTES) {
        bytes.release();
        result.completeExceptionally(new ProtocolException("it sent too much"));
      } else {
        context.fireChannelRead(bytes);
      }
    }
  }
}
