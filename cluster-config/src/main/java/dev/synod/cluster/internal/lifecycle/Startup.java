package dev.synod.cluster.internal.lifecycle;

import com.typesafe.config.Config;
import dev.synod.cluster.internal.backup.Origin;
import dev.synod.cluster.internal.config.Names;
import dev.synod.cluster.internal.config.SynodSettings;
import dev.synod.cluster.internal.link.Link;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.node.Environment;
import dev.synod.internal.node.Node;
import dev.synod.internal.protocol.Codec;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.cluster.Cluster;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks the settings and the disk, then starts a node and ties it to its host. */
public final class Startup {
  static final String CONTROL_DISPATCHER = "synod.control-dispatcher";

  private static final Logger LOG = LoggerFactory.getLogger("dev.synod.cluster.Synod");

  /** Never shut down, since calls fail as their system stops. Idle threads end by themselves. */
  private static final Executor CALLBACKS = new ElasticPool(daemons("synod-callback"));

  private Startup() {}

  public static Node run(ActorSystem<?> system) {
    var classic = (ExtendedActorSystem) system.classicSystem();
    Config config = system.settings().config();
    var settings = SynodSettings.from(config, system.name(), system.dynamicAccess().classLoader());
    if (system.address().hasLocalScope()) {
      throw SynodSettings.bad(
          "pekko.actor.provider", "Synod needs Artery. Set it to cluster or remote.");
    }
    String address = Names.address(system.address());
    String backup = settings.journalDirectory().map(Origin::new).map(Origin::read).orElse("");
    checkIdentity(classic, settings, address);

    var link = new Link(classic, settings);
    var node =
        new Node(
            new NodeSettings(
                settings.nodeId(), address, settings.voters(), settings.tuning(), backup),
            new Environment(
                System::nanoTime,
                () -> TimeUnit.MICROSECONDS.convert(Duration.between(Instant.EPOCH, Instant.now())),
                new SecureRandom()::nextLong,
                link,
                new Codec(system),
                settings.plugins(),
                OwnVolume.of(classic, settings),
                new Environment.Dispatchers(
                    "synod.dispatcher", CONTROL_DISPATCHER, "synod.machine-dispatcher"),
                CALLBACKS,
                () -> LockSupport.parkNanos(100_000),
                Environment.Instrumentation.NONE));
    link.listen(node);
    ActorRef<?> root =
        system.systemActorOf(
            node.behavior(), "synod", DispatcherSelector.fromConfig(CONTROL_DISPATCHER));

    LeaseRelease.onShutdown(classic, node.leases());
    HandOver.onShutdown(classic, settings, node, Adapter.toClassic(root));
    if (settings.nodeId().isPresent() && classic.settings().HasCluster()) {
      ClusterHints.subscribe(classic, Cluster.get(classic), node);
    }
    return node;
  }

  private static ThreadFactory daemons(String name) {
    var count = new AtomicInteger();
    return task -> {
      var thread = new Thread(task, name + "-" + count.incrementAndGet());
      thread.setDaemon(true);
      return thread;
    };
  }

  /** The id, the address and the directory must all be this node's. */
  private static void checkIdentity(
      ExtendedActorSystem system, SynodSettings settings, String address) {
    settings
        .voters()
        .forEach(
            (id, listed) -> {
              if (listed.equals(address) && !settings.nodeId().equals(Optional.of(id))) {
                throw SynodSettings.bad(
                    SynodSettings.NODE_ID,
                    "This node listens on %s, the address of voter %s. Set the key to \"%s\", or give this node another address."
                        .formatted(address, id, id));
              }
            });
    if (settings.nodeId().isEmpty()) {
      return;
    }
    String id = settings.nodeId().orElseThrow();
    Optional<DataDirectory> directory = settings.journalDirectory().map(DataDirectory::new);
    boolean firstStart = directory.isPresent() && !directory.get().checkOwner(id);
    String listed = settings.voters().get(id);
    if (!address.equals(listed)) {
      String key = SynodSettings.VOTERS + "." + id;
      String mismatch =
          "It is %s, but this node listens on %s. Make it match pekko.remote.artery.canonical.hostname and port, letter for letter."
              .formatted(listed, address);
      if (firstStart) {
        throw SynodSettings.bad(key, mismatch);
      }
      // A voter that has moved tells its peers so, and a stale file need not keep it down.
      LOG.warn("{}: {}", key, mismatch);
    }
    if (directory.isPresent()) {
      StorageProbe.open(system, settings, directory.get());
      if (firstStart) {
        directory.get().claim(id);
      }
    }
  }
}
