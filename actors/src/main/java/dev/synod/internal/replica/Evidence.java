package dev.synod.internal.replica;

import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.Configuration;
import java.util.Optional;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where a replica that differs from the others stores its state, before it takes theirs. */
final class Evidence {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  /** It stops the replica, and with it the group, as any other failed write does. */
  record Failed() {}

  private Evidence() {}

  static ActorRef<SnapshotKeeper.Input> spawnKeeper(
      ActorContext<Object> replica, Store store, Configuration configuration) {
    ActorRef<Object> self = replica.getSelf();
    var listener = new SnapshotKeeper.Listener(stored -> {}, cause -> self.tell(new Failed()));
    ActorRef<SnapshotKeeper.Input> keeper =
        Adapter.toTyped(
            Adapter.actorOf(
                replica, SnapshotKeeper.props(store, configuration, listener), "evidence"));
    replica.watch(keeper);
    return keeper;
  }

  static void report(String group, long slot, Store store, Optional<String> failure) {
    LOG.warn(
        "The state of \"{}\" at slot {} {}",
        group,
        slot,
        failure
            .map(why -> "cannot be kept as evidence. " + why)
            .orElse("is kept as the snapshot of " + store.persistenceId()));
  }
}
