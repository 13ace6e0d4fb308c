package dev.synod.benchmarks.peers;

import com.alipay.sofa.jraft.Iterator;
import com.alipay.sofa.jraft.RaftGroupService;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.core.DefaultJRaftServiceFactory;
import com.alipay.sofa.jraft.core.StateMachineAdapter;
import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.entity.Task;
import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.rpc.RaftRpcServerFactory;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.rpc.impl.BoltRpcServer;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.log.RocksDBSegmentLogStorage;
import com.alipay.sofa.jraft.util.RpcFactoryHelper;
import dev.synod.benchmarks.node.Adapter;
import dev.synod.benchmarks.node.Member;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;

/** SOFAJRaft over Bolt, appending with {@code Node.apply}. */
public final class JRaftAdapter extends StateMachineAdapter implements Adapter {
  private final AtomicLong applied = new AtomicLong();
  private volatile boolean leader;
  private final com.alipay.sofa.jraft.Node node;

  public JRaftAdapter(Member member, boolean segmentLog) {
    int id = member.id();
    List<InetSocketAddress> members = member.voters();
    Path dir = member.dir();
    System.setProperty("bolt.channel_write_buf_low_water_mark", "" + (32 << 20));
    System.setProperty("bolt.channel_write_buf_high_water_mark", "" + (64 << 20));
    List<PeerId> peers =
        members.stream().map(m -> new PeerId(m.getHostString(), m.getPort())).toList();

    NodeOptions options = new NodeOptions();
    options.setInitialConf(new Configuration(peers));
    options.setFsm(this);
    options.setLogUri(dir.resolve("log").toString());
    options.setRaftMetaUri(dir.resolve("meta").toString());
    options.setDisableCli(true);
    if (segmentLog) {
      options.setServiceFactory(
          new DefaultJRaftServiceFactory() {
            @Override
            public LogStorage createLogStorage(String uri, RaftOptions raftOptions) {
              return new RocksDBSegmentLogStorage(uri, raftOptions);
            }
          });
    }
    RaftOptions raft = options.getRaftOptions();
    raft.setSync(true);
    raft.setSyncMeta(true);
    raft.setOpenStatistics(false);
    raft.setReplicatorPipeline(true);
    raft.setApplyBatch(256);
    raft.setMaxAppendBufferSize(1 << 20);

    // Built by hand because the stock factory listens on every interface.
    RpcFactoryHelper.rpcFactory().ensurePipeline();
    PeerId self = peers.get(id);
    RpcServer rpc =
        new BoltRpcServer(
            new com.alipay.remoting.rpc.RpcServer(self.getIp(), self.getPort(), true));
    RaftRpcServerFactory.addRaftRequestProcessors(rpc);
    node = new RaftGroupService("bench", self, options, rpc).start();
  }

  @Override
  public boolean isLeader() {
    return leader;
  }

  @Override
  public CompletionStage<?> append(byte[] payload) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    node.apply(
        new Task(
            ByteBuffer.wrap(payload),
            status -> {
              if (status.isOk()) done.complete(null);
              else done.completeExceptionally(new IllegalStateException(status.toString()));
            }));
    return done;
  }

  @Override
  public long appliedCount() {
    return applied.get();
  }

  @Override
  public void onApply(Iterator entries) {
    for (; entries.hasNext(); entries.next()) {
      applied.incrementAndGet();
      if (entries.done() != null) entries.done().run(Status.OK());
    }
  }

  @Override
  public void onLeaderStart(long term) {
    leader = true;
  }

  @Override
  public void onLeaderStop(Status status) {
    leader = false;
  }
}
