package dev.synod.cluster;

import com.typesafe.config.Config;
import dev.synod.cluster.internal.config.LeaseConfig;
import dev.synod.cluster.internal.failover.PekkoCluster;
import dev.synod.internal.builtin.eviction.Evictor;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.DowningProvider;
import org.apache.pekko.cluster.UniqueAddress;
import org.apache.pekko.remote.artery.ThisActorSystemQuarantinedEvent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.concurrent.duration.FiniteDuration;

/**
 * Downs a member of a Pekko Cluster once Synod's log has evicted it, and it has certainly stopped
 * its singletons and shards. {@code include classpath("synod-failover.conf")} turns it on, with the
 * settings that it needs.
 */
public final class SynodDowningProvider extends DowningProvider {
  private static final Logger LOG = LoggerFactory.getLogger(SynodDowningProvider.class);

  static final List<String> LEASE_KEYS =
      List.of(
          "pekko.cluster.singleton.use-lease",
          "pekko.cluster.sharding.use-lease",
          "pekko.cluster.sharding.coordinator-singleton.use-lease",
          "pekko.cluster.sharded-daemon-process.sharding.use-lease");

  /** Called by Pekko Cluster. */
  public SynodDowningProvider(ActorSystem system) {
    Config config = system.settings().config();
    for (String key : LEASE_KEYS) {
      if (config.hasPath(key) && config.getString(key).isEmpty()) {
        LOG.warn(
            "{} is empty, so a member that is cut off does not stop these actors, and they may run twice. Set it to \"synod.lease\".",
            key);
      }
    }
  }

  static boolean isChosen(Config config) {
    return config
        .getString("pekko.cluster.downing-provider-class")
        .equals(SynodDowningProvider.class.getName());
  }

  /** The member's leases have run out before it is downed, so there is nothing to wait for. */
  @Override
  public FiniteDuration downRemovalMargin() {
    return FiniteDuration.create(0, TimeUnit.SECONDS);
  }

  @Override
  public Option<Props> downingActorProps() {
    return Option.apply(
        Props.create(Starter.class, Starter::new)
            .withDispatcher("pekko.actor.default-blocking-io-dispatcher"));
  }

  /** Pekko Cluster starts before Synod, so this waits for it on a thread that may block. */
  private static final class Starter extends AbstractActor {
    private final ActorRef<Evictor.Input> evictor;

    Starter() {
      ActorSystem system = getContext().getSystem();
      Synod synod = Synod.get(system);
      evictor =
          Adapter.spawn(
              getContext(),
              Evictor.create(
                  synod.leases(),
                  LeaseConfig.lease(system.settings().config()),
                  new PekkoCluster(Cluster.get(system), synod::voterAddresses)),
              "evictor",
              DispatcherSelector.fromConfig("synod.control-dispatcher"));
      system.getEventStream().subscribe(getSelf(), ThisActorSystemQuarantinedEvent.class);
    }

    @Override
    public AbstractActor.Receive createReceive() {
      return receiveBuilder()
          .match(ThisActorSystemQuarantinedEvent.class, this::uponQuarantined)
          .build();
    }

    private void uponQuarantined(ThisActorSystemQuarantinedEvent event) {
      var by = UniqueAddress.apply(event.remoteAddress().address(), event.remoteAddress().uid());
      evictor.tell(new Evictor.Quarantined(PekkoCluster.idOf(by)));
    }
  }
}
