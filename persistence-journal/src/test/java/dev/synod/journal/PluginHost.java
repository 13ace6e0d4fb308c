package dev.synod.journal;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.actor.setup.Setup;
import org.apache.pekko.persistence.AbstractPersistentActor;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.SnapshotOffer;
import scala.Option;

/** An actor system on the two plugins, with persistent actors that a test drives step by step. */
final class PluginHost implements AutoCloseable {
  final ActorSystem system;

  PluginHost(Config config, Setup... setups) {
    var defaults =
        ConfigFactory.parseString(
            """
            pekko.loglevel = off
            pekko.stdout-loglevel = off
            pekko.library-extensions = []
            """);
    var loaded = ConfigFactory.load(config.withFallback(defaults));
    system =
        ActorSystem.create(
            "test", ActorSystemSetup.create(setups).withSetup(BootstrapSetup.create(loaded)));
  }

  static Config in(Path dataDir) {
    return ConfigFactory.parseMap(Map.of("synod.data-dir", dataDir.toString()));
  }

  Client start(String id) {
    return start(id, "synod");
  }

  Client start(String id, String pluginPrefix) {
    BlockingQueue<Object> replies = new LinkedBlockingQueue<>();
    var props =
        Props.create(Wiring.Entity.class, () -> new Wiring(id, pluginPrefix, replies).new Entity());
    var actor = system.actorOf(props.withDispatcher("synod.dispatcher"));
    return new Client(actor, replies);
  }

  @Override
  public void close() {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().orTimeout(30, SECONDS).join();
  }

  record Persist(Object event) {}

  record Save(Object snapshot) {}

  record DeleteTo(long sequenceNr) {}

  /** The first reply is the list of what was recovered, snapshot first, or else the failure. */
  record Client(ActorRef actor, BlockingQueue<Object> replies) {
    Object reply() throws InterruptedException, IOException {
      Object reply = replies.poll(30, SECONDS);
      if (reply == null) {
        throw new IOException("No reply");
      }
      return reply;
    }

    Client recovered() throws InterruptedException, IOException {
      if (reply() instanceof Throwable failure) {
        throw new AssertionError(failure);
      }
      return this;
    }

    Object ask(Object command) throws InterruptedException, IOException {
      actor.tell(command, ActorRef.noSender());
      return reply();
    }
  }

  /** Pekko's constructor already asks for the plugin ids, so they cannot be the actor's fields. */
  private record Wiring(String id, String pluginPrefix, BlockingQueue<Object> replies) {
    private final class Entity extends AbstractPersistentActor {
      private final List<Object> recovered = new ArrayList<>();

      @Override
      public String persistenceId() {
        return id;
      }

      @Override
      public String journalPluginId() {
        return pluginPrefix + ".journal";
      }

      @Override
      public String snapshotPluginId() {
        return pluginPrefix + ".snapshot-store";
      }

      @Override
      public Receive createReceiveRecover() {
        return receiveBuilder()
            .match(RecoveryCompleted.class, done -> replies.add(recovered))
            .match(SnapshotOffer.class, offer -> recovered.add(offer.snapshot()))
            .matchAny(recovered::add)
            .build();
      }

      @Override
      public Receive createReceive() {
        return receiveBuilder()
            .match(Persist.class, it -> persist(it.event, stored -> replies.add(lastSequenceNr())))
            .match(Save.class, it -> saveSnapshot(it.snapshot))
            .match(DeleteTo.class, it -> deleteMessages(it.sequenceNr))
            .matchAny(replies::add)
            .build();
      }

      @Override
      public void onRecoveryFailure(Throwable cause, Option<Object> event) {
        replies.add(cause);
      }

      @Override
      public void onPersistFailure(Throwable cause, Object event, long sequenceNr) {
        replies.add(cause);
      }

      @Override
      public void onPersistRejected(Throwable cause, Object event, long sequenceNr) {
        replies.add(cause);
      }
    }
  }
}
