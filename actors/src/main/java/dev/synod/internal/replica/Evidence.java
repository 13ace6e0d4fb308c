package dev.synod.internal.replica;

import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.storage.Store;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.Configuration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where a replica that differs from the others stores its state, before it takes theirs. */
final class Evidence {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  /** It stops the replica, and with it the group, as any other failed write does. */
  record Failed() {}

  private final ActorContext<Object> context;
  private final ReplicaHost host;
  private final Store store;
  private final StateMachine<?, ?, ?> machine;
  private final Executor replica;

  /** Those who asked before the keeper had recovered. */
  private final List<CompletableFuture<Optional<Object>>> early = new ArrayList<>();

  private @Nullable ActorRef<SnapshotKeeper.Input> keeper;
  private @Nullable Snapshot stored;

  /** {@code replica} runs a step on the replica's thread. */
  Evidence(
      ActorContext<Object> context,
      ReplicaHost host,
      Store store,
      StateMachine<?, ?, ?> machine,
      Executor replica) {
    this.context = context;
    this.host = host;
    this.store = store;
    this.machine = machine;
    this.replica = replica;
    host.gauges().evidence(result -> replica.execute(() -> read(result)));
  }

  /** Few replicas ever need it, so it starts only now. */
  ActorRef<SnapshotKeeper.Input> keeper() {
    if (keeper == null) {
      ActorRef<Object> self = context.getSelf();
      var listener =
          new SnapshotKeeper.Listener(
              snapshot -> replica.execute(() -> uponStored(snapshot)),
              cause -> self.tell(new Failed()));
      var props = SnapshotKeeper.props(store, new Configuration(0, List.of()), listener);
      keeper = Adapter.toTyped(Adapter.actorOf(context, props, "evidence"));
      context.watch(keeper);
    }
    return keeper;
  }

  void report(long slot, Optional<String> failure) {
    LOG.warn(
        "The state of \"{}\" at slot {} {}",
        host.group(),
        slot,
        failure
            .map(why -> "cannot be kept as evidence. " + why)
            .orElse("is kept as evidence. Synod.evidence reads it on this node."));
  }

  private void uponStored(Snapshot snapshot) {
    stored = snapshot;
    List<CompletableFuture<Optional<Object>>> asked = List.copyOf(early);
    early.clear();
    asked.forEach(this::read);
  }

  private void read(CompletableFuture<Optional<Object>> result) {
    ActorRef<SnapshotKeeper.Input> source = keeper();
    if (stored == null) {
      early.add(result);
    } else if (stored.slot() == 0) {
      result.complete(Optional.empty());
    } else {
      new EvidenceReader<>(machine, host.codec(), stored, source, replica, result).start();
    }
  }
}
