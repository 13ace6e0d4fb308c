package dev.synod.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.cluster.internal.config.LeaseConfig;
import dev.synod.internal.builtin.lease.Leases;
import dev.synod.internal.builtin.singleton.Candidacy;
import dev.synod.internal.builtin.singleton.Contacts;
import dev.synod.internal.builtin.singleton.SingletonManager;
import dev.synod.internal.builtin.singleton.SingletonSettings;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.LongFunction;
import org.apache.pekko.Done;
import org.apache.pekko.actor.ClassicActorSystemProvider;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Extension;
import org.apache.pekko.actor.typed.ExtensionId;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Actors that run on one node at a time, and move within seconds when that node fails. It needs no
 * Pekko Cluster.
 *
 * <pre>{@code
 * ActorRef<Job> scheduler =
 *     SynodSingleton.get(system).init("scheduler", token -> Scheduler.create(token));
 * }</pre>
 *
 * <p>The reference is a proxy, which buffers while the singleton is absent. It delivers each
 * message at most once, and messages need a serializer, as between any two nodes.
 */
public final class SynodSingleton implements Extension {
  private static final Logger LOG = LoggerFactory.getLogger(SynodSingleton.class);
  private static final int MAX_NAME_BYTES = 256;

  /** Passing messages on must not wait behind users' actors, nor hold up Synod's heartbeats. */
  private static final Props MANAGER =
      DispatcherSelector.fromConfig("pekko.actor.internal-dispatcher");

  private static final ExtensionId<SynodSingleton> ID =
      new ExtensionId<>() {
        @Override
        public SynodSingleton createExtension(ActorSystem<?> system) {
          return new SynodSingleton(system);
        }
      };

  /** Where and how a singleton runs. Immutable. */
  public static final class Options<M> {
    private final Optional<String> role;
    private final Optional<M> stopMessage;
    private final Props props;

    private Options(Optional<String> role, Optional<M> stopMessage, Props props) {
      this.role = role;
      this.stopMessage = stopMessage;
      this.props = props;
    }

    public static <M> Options<M> defaults() {
      return new Options<>(Optional.empty(), Optional.empty(), Props.empty());
    }

    /** Only nodes that have this among their {@code pekko.cluster.roles} run it. */
    public Options<M> withRole(String required) {
      return new Options<>(Optional.of(required), stopMessage, props);
    }

    /** Sent when its node shuts down. It then has two seconds to stop by itself. */
    public Options<M> withStopMessage(M message) {
      return new Options<>(role, Optional.of(message), props);
    }

    /** Its dispatcher and mailbox. */
    public Options<M> withProps(Props chosen) {
      return new Options<>(role, stopMessage, chosen);
    }
  }

  private final ActorSystem<?> system;
  private final Leases leases;
  private final SingletonSettings settings;
  private final Map<String, ActorRef<Object>> managers = new HashMap<>();
  private boolean leaving;

  private SynodSingleton(ActorSystem<?> system) {
    this.system = system;
    leases = Synod.get(system).leases();
    settings = LeaseConfig.singleton(system.settings().config());
    CoordinatedShutdown.get(system)
        .addTask(
            CoordinatedShutdown.PhaseBeforeClusterShutdown(), "synod-move-singletons", this::leave);
  }

  /** The singletons of a typed or classic actor system, which must run Synod. */
  public static SynodSingleton get(ClassicActorSystemProvider system) {
    return ID.apply(Adapter.toTyped(system.classicSystem()));
  }

  /**
   * Offers this node to run the singleton, and returns its proxy. Voters and clients may do so, at
   * any time. A repeat returns the same proxy, and keeps the first behavior.
   *
   * @param behavior is called for each start, with a fencing token above all earlier ones
   * @throws IllegalArgumentException unless the name is valid Unicode of 1 to 256 bytes
   */
  public <M> ActorRef<M> init(String name, LongFunction<Behavior<M>> behavior) {
    return init(name, Options.defaults(), behavior);
  }

  /** Like {@link #init(String, LongFunction)}. A node that lacks the role gets only the proxy. */
  public synchronized <M> ActorRef<M> init(
      String name, Options<M> options, LongFunction<Behavior<M>> behavior) {
    var candidacy =
        new Candidacy<>(
            Objects.requireNonNull(behavior, "behavior"), options.stopMessage, options.props);
    ActorRef<Object> manager = proxy(name);
    List<String> roles = system.settings().config().getStringList("pekko.cluster.roles");
    if (!options.role.map(roles::contains).orElse(true)) {
      LOG.info(
          "This node does not run the singleton \"{}\": \"{}\" is not among its roles, {}",
          name,
          options.role.orElseThrow(),
          roles);
    } else if (!leaving) {
      manager.tell(new SingletonManager.Stand(candidacy));
    }
    return manager.narrow();
  }

  /** The proxy alone, for a node that calls the singleton and does not offer to run it. */
  public synchronized <M> ActorRef<M> proxy(String name) {
    if (name.isEmpty()
        || !UTF_8.newEncoder().canEncode(name)
        || name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
      throw new IllegalArgumentException(
          "A singleton's name must be valid Unicode of 1 to %d bytes".formatted(MAX_NAME_BYTES));
    }
    return managers.computeIfAbsent(name, this::startManager).narrow();
  }

  private ActorRef<Object> startManager(String name) {
    return system.systemActorOf(
        SingletonManager.create(
            name, leases, settings, new Serialized(ActorRefResolver.get(system))),
        "synod-singleton-" + URLEncoder.encode(name, UTF_8),
        MANAGER);
  }

  private synchronized CompletionStage<Done> leave() {
    leaving = true;
    var all = new ArrayList<CompletableFuture<Done>>();
    for (ActorRef<Object> manager : managers.values()) {
      var left = new CompletableFuture<Done>();
      manager.tell(new SingletonManager.Leave(left));
      all.add(left);
    }
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .thenApply(none -> Done.done());
  }

  private record Serialized(ActorRefResolver resolver) implements Contacts {
    @Override
    public String of(ActorRef<Object> actor) {
      return resolver.toSerializationFormat(actor);
    }

    @Override
    public ActorRef<Object> resolve(String contact) {
      return resolver.resolveActorRef(contact);
    }
  }
}
