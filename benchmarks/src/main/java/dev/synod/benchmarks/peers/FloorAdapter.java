package dev.synod.benchmarks.peers;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.synod.benchmarks.node.Adapter;
import dev.synod.benchmarks.node.Member;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32C;

/**
 * The cost of the hardware alone, not a consensus library. Member 0 sends a batch to the others,
 * every member overwrites part of a preallocated file and syncs, and member 0 waits for a majority.
 * Nothing is ever recovered.
 */
public final class FloorAdapter implements Adapter {
  private static final int MIB = 1 << 20;
  private static final int HEADER_BYTES = 8; // frame length, entry count

  @SuppressWarnings("ArrayRecordComponent") // Never compared, and a copy would be measured.
  private record Append(byte[] payload, CompletableFuture<Void> done) {}

  private final BlockingQueue<Append> waiting = new LinkedBlockingQueue<>();
  private final AtomicLong applied = new AtomicLong();
  private final ByteBuffer frame = ByteBuffer.allocateDirect(4 * MIB);
  private volatile boolean leading;
  private final FileChannel file;
  private long position;

  public FloorAdapter(Member member) throws IOException {
    int id = member.id();
    List<InetSocketAddress> members = member.voters();
    Path dir = member.dir();
    file = FileChannel.open(dir.resolve("ring"), CREATE, WRITE);
    for (int i = 0; i < 64; i++) file.write(ByteBuffer.allocate(MIB));
    file.force(true);
    Thread worker =
        new Thread(
            () -> {
              try {
                if (id == 0) lead(members);
                else follow(members.get(id));
              } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
              }
            });
    worker.setDaemon(true);
    worker.start();
  }

  @SuppressWarnings("ThreadPriorityCheck") // Spinning on a full socket is the cheapest wait.
  private void lead(List<InetSocketAddress> members) throws IOException, InterruptedException {
    Selector selector = Selector.open();
    List<SocketChannel> followers = new ArrayList<>();
    for (InetSocketAddress address : members.subList(1, members.size())) {
      SocketChannel follower = connect(address);
      follower.configureBlocking(false).register(selector, SelectionKey.OP_READ, followers.size());
      followers.add(follower);
    }
    leading = true;
    long[] acknowledged = new long[followers.size()];
    ByteBuffer acks = ByteBuffer.allocateDirect(4096);
    for (long round = 1; ; round++) {
      List<Append> batch = nextBatch();
      for (SocketChannel follower : followers) {
        for (ByteBuffer rest = frame.duplicate(); rest.hasRemaining(); )
          if (follower.write(rest) == 0) Thread.yield();
      }
      storeFrame();
      long needed = round;
      while (Arrays.stream(acknowledged).filter(n -> n >= needed).count() < members.size() / 2) {
        selector.select();
        for (SelectionKey key : selector.selectedKeys()) {
          acknowledged[(int) key.attachment()] +=
              ((SocketChannel) key.channel()).read(acks.clear());
        }
        selector.selectedKeys().clear();
      }
      applied.addAndGet(batch.size());
      batch.forEach(append -> append.done.complete(null));
    }
  }

  private List<Append> nextBatch() throws InterruptedException {
    List<Append> batch = new ArrayList<>();
    frame.clear().position(HEADER_BYTES);
    for (Append next = waiting.take();
        next != null;
        next = frame.position() < MIB ? waiting.poll() : null) {
      batch.add(next);
      frame.put(next.payload);
    }
    frame.flip().putInt(0, frame.limit()).putInt(4, batch.size());
    return batch;
  }

  private void follow(InetSocketAddress address) throws IOException {
    SocketChannel leader = ServerSocketChannel.open().bind(address).accept();
    leader.socket().setTcpNoDelay(true);
    ByteBuffer ack = ByteBuffer.allocateDirect(1);
    while (fill(leader, frame.clear().limit(HEADER_BYTES))
        && fill(leader, frame.limit(frame.getInt(0)))) {
      frame.flip();
      storeFrame();
      applied.addAndGet(frame.getInt(4));
      leader.write(ack.clear());
    }
  }

  private void storeFrame() throws IOException {
    new CRC32C().update(frame.duplicate());
    while (frame.hasRemaining()) position += file.write(frame, position);
    position %= 60 * MIB;
    file.force(false);
  }

  private static boolean fill(SocketChannel from, ByteBuffer into) throws IOException {
    while (into.hasRemaining()) if (from.read(into) < 0) return false;
    return true;
  }

  private static SocketChannel connect(InetSocketAddress address)
      throws IOException, InterruptedException {
    for (int attempt = 1; ; attempt++, Thread.sleep(50)) {
      try {
        SocketChannel channel = SocketChannel.open(address);
        channel.socket().setTcpNoDelay(true);
        return channel;
      } catch (ConnectException notYetListening) {
        if (attempt == 600) throw notYetListening;
      }
    }
  }

  @Override
  public CompletionStage<?> append(byte[] payload) {
    Append append = new Append(payload, new CompletableFuture<>());
    waiting.add(append);
    return append.done;
  }

  @Override
  public boolean isLeader() {
    return leading;
  }

  @Override
  public long appliedCount() {
    return applied.get();
  }
}
