package dev.synod.benchmarks.peers;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.synod.benchmarks.node.Adapter;
import dev.synod.benchmarks.node.Member;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.archive.Archive;
import io.aeron.archive.ArchiveThreadingMode;
import io.aeron.archive.client.AeronArchive;
import io.aeron.cluster.ClusteredMediaDriver;
import io.aeron.cluster.ConsensusModule;
import io.aeron.cluster.client.AeronCluster;
import io.aeron.cluster.codecs.CloseReason;
import io.aeron.cluster.service.ClientSession;
import io.aeron.cluster.service.Cluster;
import io.aeron.cluster.service.ClusteredService;
import io.aeron.cluster.service.ClusteredServiceContainer;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.Header;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.YieldingIdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * Aeron Cluster with driver, archive, consensus module and service in one JVM. Appends enter over
 * IPC and are completed by the leader's service as it applies them, which skips the egress hop. Its
 * threads spin, which is its fastest setting.
 */
public final class AeronAdapter implements Adapter, ClusteredService {
  private static final String IPC = "aeron:ipc?term-length=64k";
  private static final int MTU = 8192;

  private final AtomicLong applied = new AtomicLong();
  private final Queue<CompletableFuture<Void>> pending = new ConcurrentLinkedQueue<>();
  private final UnsafeBuffer buffer = new UnsafeBuffer();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private volatile boolean leader;
  private volatile long clientId = -1;
  private final String driverDir;
  private @Nullable AeronCluster client;

  public AeronAdapter(Member member) {
    int id = member.id();
    List<InetSocketAddress> members = member.voters();
    Path dir = member.dir();
    driverDir = member.sharedMemory().resolve("aeron-" + id).toString();
    String host = members.get(id).getHostString();
    String udp = "aeron:udp?interface=" + host;
    StringJoiner endpoints = new StringJoiner("|");
    for (int i = 0; i < members.size(); i++) { // ingress, consensus, log, catch-up, archive
      StringJoiner ports = new StringJoiner(",").add("" + i);
      for (int k = 0; k < 5; k++)
        ports.add(members.get(i).getHostString() + ":" + (members.get(i).getPort() + k));
      endpoints.add(ports.toString());
    }
    AeronArchive.Context localArchive =
        new AeronArchive.Context()
            .aeronDirectoryName(driverDir)
            .controlRequestChannel(IPC)
            .controlResponseChannel(IPC);

    ClusteredMediaDriver.launch(
        new MediaDriver.Context()
            .aeronDirectoryName(driverDir)
            .threadingMode(ThreadingMode.SHARED)
            .sharedIdleStrategy(new YieldingIdleStrategy())
            .mtuLength(MTU)
            .ipcMtuLength(MTU)
            .socketSndbufLength(2 << 20)
            .socketRcvbufLength(2 << 20)
            .initialWindowLength(2 << 20),
        new Archive.Context()
            .archiveDir(dir.resolve("archive").toFile())
            .threadingMode(ArchiveThreadingMode.SHARED)
            .idleStrategySupplier(YieldingIdleStrategy::new)
            .fileSyncLevel(1)
            .catalogFileSyncLevel(1)
            .recordingEventsEnabled(false)
            .controlChannel(udp + "|endpoint=" + host + ":" + (members.get(id).getPort() + 4))
            .localControlChannel(IPC)
            .replicationChannel(udp + "|endpoint=" + host + ":0")
            .archiveClientContext(
                new AeronArchive.Context()
                    .controlResponseChannel(udp + "|endpoint=" + host + ":0")),
        new ConsensusModule.Context()
            .clusterDir(dir.resolve("cluster").toFile())
            .clusterMemberId(id)
            .clusterMembers(endpoints.toString())
            .archiveContext(localArchive.clone())
            .idleStrategySupplier(YieldingIdleStrategy::new)
            .fileSyncLevel(1)
            .isIpcIngressAllowed(true)
            .ingressFragmentLimit(1024)
            .ingressChannel(udp + "|term-length=64k")
            .consensusChannel(udp + "|term-length=64k")
            .logChannel(udp + "|term-length=16m")
            .followerCatchupChannel(udp)
            .leaderArchiveControlChannel(udp + "|term-length=64k")
            .replicationChannel(udp + "|endpoint=" + host + ":0")
            .errorHandler(Throwable::printStackTrace));
    ClusteredServiceContainer.launch(
        new ClusteredServiceContainer.Context()
            .aeronDirectoryName(driverDir)
            .clusterDir(dir.resolve("cluster").toFile())
            .archiveContext(localArchive.clone())
            .idleStrategySupplier(YieldingIdleStrategy::new)
            .logFragmentLimit(1024)
            .clusteredService(this)
            .errorHandler(Throwable::printStackTrace));
    var unused = timer.scheduleAtFixedRate(this::keepAlive, 1, 1, SECONDS);
  }

  private synchronized void keepAlive() {
    if (client != null) client.sendKeepAlive();
  }

  @Override
  public boolean isLeader() {
    return leader;
  }

  @Override
  @SuppressWarnings("ThreadPriorityCheck") // Aeron spins.
  public synchronized CompletionStage<?> append(byte[] payload) {
    if (client == null) {
      client =
          AeronCluster.connect(
              new AeronCluster.Context()
                  .aeronDirectoryName(driverDir)
                  .ingressChannel("aeron:ipc?term-length=16m")
                  .egressChannel(IPC));
      clientId = client.clusterSessionId();
    }
    CompletableFuture<Void> done = new CompletableFuture<>();
    pending.add(done);
    buffer.wrap(payload);
    long start = System.nanoTime();
    for (long result; (result = client.offer(buffer, 0, payload.length)) < 0; Thread.yield()) {
      boolean retry = result == Publication.BACK_PRESSURED || result == Publication.ADMIN_ACTION;
      if (!retry || System.nanoTime() - start > SECONDS.toNanos(10)) {
        pending.removeIf(waiting -> waiting == done);
        return CompletableFuture.failedFuture(
            new IllegalStateException(Publication.errorString(result)));
      }
    }
    return done;
  }

  @Override
  public long appliedCount() {
    return applied.get();
  }

  @Override
  public void onSessionMessage(
      ClientSession from, long time, DirectBuffer data, int offset, int length, Header header) {
    applied.incrementAndGet();
    if (from.id() == clientId)
      pending.remove().complete(null); // one client's messages keep their order
  }

  @Override
  public void onRoleChange(Cluster.Role role) {
    leader = role == Cluster.Role.LEADER;
  }

  @Override
  public void onStart(Cluster cluster, Image snapshot) {}

  @Override
  public void onSessionOpen(ClientSession session, long time) {}

  @Override
  public void onSessionClose(ClientSession session, long time, CloseReason reason) {}

  @Override
  public void onTimerEvent(long correlationId, long time) {}

  @Override
  public void onTakeSnapshot(ExclusivePublication snapshot) {}

  @Override
  public void onTerminate(Cluster cluster) {}
}
