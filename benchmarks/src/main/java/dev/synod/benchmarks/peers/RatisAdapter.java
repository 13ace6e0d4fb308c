package dev.synod.benchmarks.peers;

import dev.synod.benchmarks.node.Adapter;
import dev.synod.benchmarks.node.Member;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.netty.NettyConfigKeys;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;

/**
 * Apache Ratis, appending with {@code submitClientRequestAsync} on the server's division. That
 * skips the client RPC, and also the blocking thread hand-off that the same method on {@code
 * RaftServer} makes for each request.
 */
public final class RatisAdapter implements Adapter {
  private static final RaftGroupId GROUP = RaftGroupId.valueOf(new UUID(1, 1));

  private final AtomicLong applied = new AtomicLong();
  private final ClientId client = ClientId.randomId();
  private long callId;
  private final RaftServer server;
  private final RaftServer.Division division;

  /** A patient member has a long election timeout, so that it keeps its leader under load. */
  public RatisAdapter(Member member, boolean patient) throws IOException {
    int id = member.id();
    List<InetSocketAddress> members = member.voters();
    Path dir = member.dir();
    List<RaftPeer> peers =
        IntStream.range(0, members.size())
            .mapToObj(
                i ->
                    RaftPeer.newBuilder()
                        .setId("n" + i)
                        .setAddress(members.get(i).getHostString() + ":" + members.get(i).getPort())
                        .build())
            .toList();
    server =
        RaftServer.newBuilder()
            .setServerId(peers.get(id).getId())
            .setGroup(RaftGroup.valueOf(GROUP, peers))
            .setProperties(properties(members.get(id), dir, patient))
            .setOption(RaftStorage.StartupOption.FORMAT)
            .setStateMachine(
                new BaseStateMachine() {
                  @Override
                  public CompletableFuture<Message> applyTransaction(
                      TransactionContext transaction) {
                    applied.incrementAndGet();
                    updateLastAppliedTermIndex(
                        transaction.getLogEntry().getTerm(), transaction.getLogEntry().getIndex());
                    return CompletableFuture.completedFuture(Message.EMPTY);
                  }
                })
            .build();
    server.start();
    division = server.getDivision(GROUP);
  }

  private static RaftProperties properties(InetSocketAddress self, Path dir, boolean patient) {
    RaftProperties p = new RaftProperties();
    RaftServerConfigKeys.setStorageDir(p, List.of(dir.toFile()));
    NettyConfigKeys.Server.setHost(p, self.getHostString());
    NettyConfigKeys.Server.setPort(p, self.getPort());
    p.set("raft.rpc.type", "NETTY");
    p.set("raft.server.log.appender.wait-time.min", "0ms");
    p.set("raft.server.log.log-metadata.enabled", "false");
    p.set("raft.server.log.force.sync.num", "1024");
    p.set("raft.server.log.segment.size.max", "16MB");
    p.set("raft.server.log.segment.cache.num.max", "2");
    p.set("raft.server.retrycache.expirytime", "2s");
    if (patient) { // the default 150-300 ms is shorter than a GC pause
      p.set("raft.server.rpc.timeout.min", "2s");
      p.set("raft.server.rpc.timeout.max", "3s");
    }
    System.getProperties().stringPropertyNames().stream()
        .filter(key -> key.startsWith("raft."))
        .forEach(key -> p.set(key, System.getProperty(key)));
    return p;
  }

  @Override
  public boolean isLeader() {
    return division.getInfo().isLeaderReady();
  }

  @Override
  public CompletionStage<?> append(byte[] payload) {
    RaftClientRequest request =
        RaftClientRequest.newBuilder()
            .setClientId(client)
            .setServerId(server.getId())
            .setGroupId(GROUP)
            .setCallId(++callId)
            .setMessage(Message.valueOf(UnsafeByteOperations.unsafeWrap(payload)))
            .setType(RaftClientRequest.writeRequestType())
            .build();
    try {
      return ((RaftClientAsynchronousProtocol) division)
          .submitClientRequestAsync(request)
          .thenAccept(
              reply -> {
                if (!reply.isSuccess()) throw new CompletionException(reply.getException());
              });
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public long appliedCount() {
    return applied.get();
  }
}
