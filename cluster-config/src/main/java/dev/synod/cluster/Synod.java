package dev.synod.cluster;

import dev.synod.cluster.internal.backup.BackupJob;
import dev.synod.cluster.internal.config.Names;
import dev.synod.cluster.internal.failover.LeaseUser;
import dev.synod.cluster.internal.lifecycle.Startup;
import dev.synod.internal.builtin.lease.Leases;
import dev.synod.internal.node.Node;
import dev.synod.internal.protocol.Codec;
import dev.synod.machine.MachineFamily;
import dev.synod.machine.MachineRef;
import dev.synod.machine.NotAppliedException;
import dev.synod.machine.OutcomeUnknownException;
import dev.synod.machine.StateMachine;
import dev.synod.status.NodeStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.apache.pekko.actor.ClassicActorSystemProvider;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Extension;
import org.apache.pekko.actor.typed.ExtensionId;
import org.apache.pekko.actor.typed.javadsl.Adapter;

/**
 * Agreement among the voters in {@code synod.voters}: single decisions and replicated state
 * machines that survive crashes and partitions.
 *
 * <pre>{@code
 * Synod synod = Synod.get(system);
 * DecisionKey<String> region = DecisionKey.create(String.class, "home-region");
 * CompletionStage<String> winner = synod.decide(region, "eu-west", Duration.ofSeconds(5));
 * }</pre>
 *
 * <p>Every method is thread-safe and returns at once. A call completes by its timeout: after a
 * {@link NotAppliedException} it will never take effect, and after an {@link
 * OutcomeUnknownException} it may. Callbacks run on threads of their own, and may block.
 */
public final class Synod implements Extension {
  private static final ExtensionId<Synod> ID =
      new ExtensionId<>() {
        @Override
        public Synod createExtension(ActorSystem<?> system) {
          return new Synod(system);
        }
      };

  private final ActorSystem<?> system;
  private final Node node;

  private Synod(ActorSystem<?> system) {
    this.system = system;
    node = Startup.run(system);
  }

  /**
   * The node of a typed or classic actor system. It starts with the system, so a voter votes
   * whether or not anything calls this.
   *
   * @throws org.apache.pekko.ConfigurationException if {@code synod.voters} is not set
   */
  public static Synod get(ClassicActorSystemProvider system) {
    return ID.apply(Adapter.toTyped(system.classicSystem()));
  }

  /**
   * Proposes a value, and completes with the one that is decided for good: this one, or another
   * that came first. It is safe to repeat after any failure. If this node cannot read the decided
   * value, it fails with {@link dev.synod.machine.OutcomeUnknownException}.
   */
  public <T> CompletionStage<T> decide(DecisionKey<T> key, T value, Duration timeout) {
    return node.decide(key.type(), key.name(), value, timeout);
  }

  /**
   * This voter's record of a decision, once it has recovered. It needs no majority, so empty means
   * only that this voter has not learned one. It fails on a client, which keeps no record.
   */
  public <T> CompletionStage<Optional<T>> decision(DecisionKey<T> key) {
    return node.decision(key.type(), key.name());
  }

  /**
   * The key-value store of this name, which is created on first use. Every voter serves it, with no
   * call of its own. It is the machine {@code "synod.kv." + name}, and is deleted as one.
   *
   * @throws IllegalArgumentException if the name is unusable
   */
  public <V> KeyValue<V> keyValue(String name, Class<V> type) {
    return new KeyValue<>(new StoreCalls<>(name, type, node.keyValue(name), new Codec(system)), 0);
  }

  /**
   * Runs a replica of the machine if this node is a voter, and returns the way to call it. Nodes
   * may do so at any time and in any order. A repeat returns the same machine. Once that has been
   * deleted, it creates an empty one.
   *
   * @throws IllegalArgumentException if the name is unusable or taken by a machine of another
   *     class, or if the empty state has no serializer or does not read back equal
   */
  public <S, C, R> MachineRef<C, R> init(String name, StateMachine<S, C, R> machine) {
    return node.init(name, machine);
  }

  /**
   * Has this node, if it is a voter, run every machine whose name starts with the prefix. Any node
   * that has registered the prefix can create them. A repeat keeps the first factory.
   *
   * @param factory is given a machine's name, on a callback thread, and never on a client
   * @throws IllegalArgumentException if the prefix is unusable or overlaps another
   */
  public <C, R> MachineFamily<C, R> register(
      String prefix, Function<String, ? extends StateMachine<?, C, R>> factory) {
    return node.register(prefix, factory);
  }

  /** The names of the cluster's machines, in order. It needs a majority. */
  public CompletionStage<List<String>> machines(Duration timeout) {
    return node.machines(timeout);
  }

  /**
   * Deletes a machine with its state, for good. From then on its references fail with a {@link
   * dev.synod.machine.MachineDeletedException}, and the name is free. It also succeeds if there is
   * no such machine, so it is safe to repeat until the name is used again.
   */
  public CompletionStage<Done> delete(String name, Duration timeout) {
    return node.delete(name, timeout);
  }

  /**
   * Writes one file with all that was acknowledged before this call: every machine, store, decision
   * and lease. It works on any node. If it fails, a file of that name stays as it was.
   */
  public CompletionStage<Backup> backup(Path file, Duration timeout) {
    return backup(file, timeout, progress -> {});
  }

  /** The same, with a listener that is called often, on the backup's own thread. */
  public CompletionStage<Backup> backup(
      Path file, Duration timeout, Consumer<Backup.Progress> listener) {
    return backup(Optional.empty(), file, timeout, listener);
  }

  /**
   * For when a majority is lost for good: writes a backup of what one running voter knows. It may
   * lack acknowledged writes.
   */
  public CompletionStage<Backup> backupSurvivor(
      String voterId, Path file, Duration timeout, Consumer<Backup.Progress> listener) {
    return backup(Optional.of(voterId), file, timeout, listener);
  }

  private CompletionStage<Backup> backup(
      Optional<String> survivor, Path file, Duration timeout, Consumer<Backup.Progress> listener) {
    return BackupJob.start(
            node.backups(),
            file,
            survivor,
            timeout,
            (done, machines, bytes) -> listener.accept(new Backup.Progress(done, machines, bytes)))
        .thenApply(Backup::of);
  }

  /**
   * Takes the command at which the machine's replicas are stuck out of its history. The machine's
   * {@code problem} names the slot, and the command's number within it. It is refused if a replica
   * is known to have applied the command.
   */
  public CompletionStage<Done> skipCommand(
      String machine, long slot, int command, Duration timeout) {
    return node.skipCommand(machine, slot, command, timeout);
  }

  /**
   * Has every replica of the machine take the state of this voter's, for when they differ and no
   * majority agrees. It completes once that is decided; the transfer follows.
   */
  public CompletionStage<Done> repairMachine(String machine, String sourceVoter, Duration timeout) {
    return node.repair(machine, sourceVoter, timeout);
  }

  /**
   * The state that this voter's replica last gave up for another's, if it ever has. It is built
   * anew from the disk, and takes as much heap as a state does.
   */
  public <S> CompletionStage<Optional<S>> evidence(
      Class<S> type, String machine, Duration timeout) {
    return node.evidence(machine, timeout).thenApply(state -> state.map(type::cast));
  }

  /**
   * Present while this node holds the lease of this name. Each new holder's token is larger, so a
   * store that refuses smaller ones than it has seen is safe from a holder that was paused.
   */
  public OptionalLong fencingToken(String leaseName) {
    return leases().fencingToken(leaseName);
  }

  /**
   * The token of the Cluster Singleton or the shard that this actor is, or runs under. Read it
   * once, as the actor starts. It is empty if that has no lease of Synod's, or has lost it.
   */
  public OptionalLong fencingToken(ActorRef<?> actor) {
    return LeaseUser.tokenAbove(actor.path(), leases());
  }

  /** The same for a classic actor. */
  public OptionalLong fencingToken(org.apache.pekko.actor.ActorRef actor) {
    return LeaseUser.tokenAbove(actor.path(), leases());
  }

  /** The leases that are held on any node, by name. It needs a majority. */
  public CompletionStage<List<HeldLease>> leases(Duration timeout) {
    return leases().list(timeout).thenApply(all -> all.stream().map(HeldLease::of).toList());
  }

  Collection<String> voterAddresses() {
    return node.voterAddresses().values();
  }

  Leases leases() {
    return node.leases();
  }

  /**
   * Makes a voter of the running node with this id, once it has fetched the state.
   *
   * @param address its Artery address, as {@code host:port}
   */
  public CompletionStage<Done> addVoter(String id, String address, Duration timeout) {
    try {
      return node.addVoter(Names.nodeId(id), Names.address(address, system.name()), timeout);
    } catch (IllegalArgumentException e) {
      return CompletableFuture.failedFuture(
          new NotAppliedException("Cannot add the voter: " + e.getMessage(), e));
    }
  }

  /** Readmits a voter that lost its disk, and now runs on an empty directory. */
  public CompletionStage<Done> replaceVoter(String id, Duration timeout) {
    return node.replaceVoter(id, timeout);
  }

  /** Removes a voter, dead or alive. It is refused if it would leave no live majority. */
  public CompletionStage<Done> removeVoter(String id, Duration timeout) {
    return node.removeVoter(id, timeout);
  }

  /**
   * Gives the operator's word that these voters are lost for good, so that the rest go on without
   * them although they are no intact majority. At least half of the voters must be left, and all of
   * those must be up. They may run on copies, and then lose what the copies lack.
   */
  public CompletionStage<Done> repairVoters(Set<String> lost, Duration timeout) {
    return node.repairVoters(lost, timeout);
  }

  /** This node's view of itself and its cluster. It asks no other node and reads no disk. */
  public NodeStatus status() {
    return node.status();
  }

  /**
   * What {@link #status()} returns on the given voter. It needs no majority, and fails with a
   * {@link java.util.concurrent.TimeoutException} if that voter does not answer.
   */
  public CompletionStage<NodeStatus> statusOf(String voterId, Duration timeout) {
    return node.statusOf(voterId, timeout);
  }
}
