package dev.synod.cluster;

import com.typesafe.config.Config;
import dev.synod.core.Envelope;
import dev.synod.core.Network;
import dev.synod.core.Tuning;
import dev.synod.roster.Hello;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorPath;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.RootActorPath;
import org.jspecify.annotations.Nullable;

/**
 * The fair-loss link, over the host's Artery.
 *
 * <p>Messages go to a reference without a uid, which outlives the peer's restarts and is serialized
 * straight into Artery's buffer. A selection would copy each payload several times more, but only a
 * selection passes a quarantine to find a restarted peer, so the periodic Hellos go that way.
 */
final class ArteryLink implements Network {
  private static final String RECEIVER = "synod-link";
  private static final String FRAME_SIZE = "pekko.remote.artery.advanced.maximum-frame-size";
  private static final int FRAME_OVERHEAD_BYTES = 8 * 1024;
  private static final int MAX_PEERS = 4096;

  private final ExtendedActorSystem system;
  private final Map<String, ActorRef> receivers = new ConcurrentHashMap<>();

  ArteryLink(ExtendedActorSystem system) {
    this.system = system;
  }

  /** Refuses the settings under which Artery would drop Synod's messages. */
  static void checkSettings(Config config, Tuning tuning) {
    if (!config.getBoolean("pekko.remote.artery.enabled")) {
      throw SynodSettings.bad("pekko.remote.artery.enabled", "Synod needs Artery. Set it to on.");
    }
    if (tuning.maxBatchBytes() > payloadBytes(config)) {
      throw SynodSettings.bad(
          "synod.max-batch-size",
          "%d bytes do not fit Artery's frame. Lower it to %d, or raise %s on all nodes."
              .formatted(tuning.maxBatchBytes(), payloadBytes(config), FRAME_SIZE));
    }
    String trusted = "pekko.remote.artery.trusted-selection-paths";
    List<String> needed = List.of("/system/" + RECEIVER, "/system/" + RemoteStatus.RESPONDER);
    if (config.getBoolean("pekko.remote.artery.untrusted-mode")
        && !config.getStringList(trusted).containsAll(needed)) {
      throw SynodSettings.bad(trusted, "Untrusted mode is on. Add " + needed + ".");
    }
  }

  /** The most that one message may carry. */
  static long payloadBytes(Config config) {
    return config.getBytes(FRAME_SIZE) - FRAME_OVERHEAD_BYTES;
  }

  static ActorPath systemActor(ExtendedActorSystem system, String address, String name) {
    return new RootActorPath(Names.arteryAddress(address, system.name()), "/")
        .child("system")
        .child(name);
  }

  /**
   * Starts receiving. {@code deliver} runs on Artery's own thread and must not block. No message
   * then waits for a thread that a disk may hold, and there is no mailbox to grow behind one.
   */
  void listen(Consumer<Envelope> deliver) {
    system.systemActorOf(
        Props.create(Receiver.class, () -> new Receiver(deliver))
            .withDispatcher("synod.link-dispatcher"),
        RECEIVER);
  }

  @Override
  public void send(String address, Envelope envelope) {
    ActorRef receiver = receiverAt(address);
    if (receiver == null) {
      return;
    }
    if (envelope.message() instanceof Hello) {
      system.actorSelection(receiver.path()).tell(envelope, ActorRef.noSender());
      // A reference clings to its association, even after Artery has discarded it as quarantined.
      receivers.remove(address);
    } else {
      receiver.tell(envelope, ActorRef.noSender());
    }
  }

  private @Nullable ActorRef receiverAt(String address) {
    ActorRef receiver = receivers.get(address);
    if (receiver == null) {
      try {
        receiver = system.provider().resolveActorRef(systemActor(system, address, RECEIVER));
      } catch (IllegalArgumentException notAnAddress) {
        // It came from the wire. The message is lost, as it may be on any link.
        return null;
      }
      if (receivers.size() >= MAX_PEERS) {
        receivers.clear();
      }
      receivers.put(address, receiver);
    }
    return receiver;
  }

  private static final class Receiver extends AbstractActor {
    private final Consumer<Envelope> deliver;

    Receiver(Consumer<Envelope> deliver) {
      this.deliver = deliver;
    }

    @Override
    public Receive createReceive() {
      return receiveBuilder().match(Envelope.class, deliver::accept).build();
    }
  }
}
