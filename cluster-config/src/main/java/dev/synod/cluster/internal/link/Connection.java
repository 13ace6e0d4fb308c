package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.wire.PackedEnvelope;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.CorruptedFrameException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One admitted connection, for one kind of traffic in both directions. */
// Netty reports a failed write or close to exceptionCaught, or by closing.
@SuppressWarnings("FutureReturnValueIgnored")
final class Connection extends SimpleChannelInboundHandler<ByteBuf> {
  private static final Logger LOG = LoggerFactory.getLogger(Link.class);
  private static final int FRAME_BYTES = 128 << 10;

  /** Counted in ticks and not by the clock, so that this node's own pause closes nothing. */
  private static final int TICKS_TO_PING = 2;

  private static final int TICKS_TO_GIVE_UP = 8;

  final Traffic traffic;
  final boolean dialled;
  final long process;
  private final String peer;
  private final Channel channel;
  private final SocketLoop loop;
  private final Backlog<PackedEnvelope> backlog;
  private final Frames.Reader reader;
  private final Consumer<Envelope> receiver;
  private final Runnable changed;
  private final AtomicBoolean flushDue = new AtomicBoolean();
  private final Runnable flush = this::flush;
  private volatile boolean started;
  private volatile boolean everHeard;
  private volatile boolean abandoned;
  private volatile boolean heardSinceTick;
  private volatile boolean wroteSinceTick;
  private boolean warned;
  private int silentTicks;
  private int idleTicks;

  /** {@code changed} is called, on any thread, when the connection may have opened or closed. */
  Connection(Admitted admitted, LinkContext link, Consumer<Envelope> receiver, Runnable changed) {
    traffic = admitted.traffic();
    dialled = admitted.dialled();
    process = admitted.process();
    peer = admitted.peer();
    channel = admitted.channel();
    loop = link.loopFor(traffic);
    backlog = new Backlog<>(link.budget());
    reader = new Frames.Reader(link.settings().maxMessageBytes(), this::deliver);
    this.receiver = receiver;
    this.changed = changed;
  }

  /** Moves the channel from the control loop, which admitted it, to the loop of its traffic. */
  void start() {
    channel.pipeline().addLast(this);
    channel
        .closeFuture()
        .addListener(
            closed -> {
              backlog.close();
              changed.run();
            });
    channel
        .deregister()
        .addListener(
            left ->
                loop.register(channel)
                    .addListener(
                        arrived -> {
                          ping();
                          started = true;
                          changed.run();
                        }));
  }

  /** Whether the loops at both ends are serving it. */
  boolean isOpen() {
    return started && everHeard && !isEnding();
  }

  boolean isEnding() {
    return abandoned || isClosed();
  }

  boolean isClosed() {
    return channel.closeFuture().isDone();
  }

  /** On any thread. The flush waits for the loop's queued tasks, whose messages then share it. */
  void send(PackedEnvelope message) {
    if (backlog.offer(message, message.size())) {
      scheduleFlush();
    }
  }

  /** On the control loop, which keeps time even while this connection's loop hangs. */
  void tick(boolean inUse) {
    silentTicks = heardSinceTick ? 0 : silentTicks + 1;
    idleTicks = wroteSinceTick ? 0 : idleTicks + 1;
    heardSinceTick = false;
    wroteSinceTick = false;
    if (silentTicks >= TICKS_TO_GIVE_UP) {
      close();
    } else if (inUse && idleTicks >= TICKS_TO_PING) {
      idleTicks = 0;
      loop.post(this::ping);
    }
  }

  void close() {
    if (!abandoned) {
      abandoned = true;
      backlog.close();
      channel.close();
      changed.run();
    }
  }

  private void ping() {
    if (channel.isWritable()) {
      channel.writeAndFlush(Frames.ping(channel.alloc()), channel.voidPromise());
    }
  }

  private void scheduleFlush() {
    if (flushDue.compareAndSet(false, true)) {
      loop.post(flush);
    }
  }

  /**
   * What the socket cannot take yet stays in the backlog, where values are shared and not copied.
   */
  private void flush() {
    flushDue.set(false);
    while (channel.isWritable()) {
      List<PackedEnvelope> messages = backlog.take(FRAME_BYTES);
      if (messages.isEmpty()) {
        return;
      }
      wroteSinceTick = true;
      channel.writeAndFlush(Frames.write(messages, channel.alloc()), channel.voidPromise());
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (channel.isWritable()) {
      scheduleFlush();
    }
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
    heardSinceTick = true;
    if (!everHeard) {
      everHeard = true;
      changed.run();
    }
    if (channel.isOpen()) {
      reader.read(bytes);
    }
  }

  private void deliver(PackedEnvelope message) {
    try {
      receiver.accept(message.unpack());
    } catch (IOException unreadable) {
      // A newer release may have sent it. The next message begins where this one ends.
      if (!warned) {
        warned = true;
        LOG.warn("Dropping messages from {} that cannot be read: {}", peer, unreadable.toString());
      }
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (cause instanceof CorruptedFrameException) {
      LOG.warn("Closed the link to {}: {}", peer, cause.getMessage());
    } else if (cause instanceof VirtualMachineError fatal) {
      SocketLoop.escalate(fatal);
    } else if (!(cause instanceof IOException)) {
      LOG.warn("The link to {} broke", peer, cause);
    }
    channel.close();
  }
}
