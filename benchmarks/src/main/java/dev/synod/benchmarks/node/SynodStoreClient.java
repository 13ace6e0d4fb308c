package dev.synod.benchmarks.node;

import static dev.synod.benchmarks.node.SynodAdapter.TIMEOUT;

import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.KeyValue;
import dev.synod.cluster.Synod;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.UniqueKillSwitch;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Sink;

/** A client node with default settings, which calls Synod's store through its public API. */
final class SynodStoreClient implements StoreClient {
  private final ActorSystem<Void> system;
  private final KeyValue<byte[]> store;

  SynodStoreClient(String systemName, String voters) {
    String settings =
        """
        pekko.actor.provider = remote
        pekko.remote.artery.canonical.port = 0
        synod.voters = %s
        """
            .formatted(voters);
    system =
        ActorSystem.create(
            Behaviors.empty(),
            systemName,
            ConfigFactory.parseString(settings).withFallback(ConfigFactory.load()));
    store = Synod.get(system).keyValue("benchmark", byte[].class);
  }

  @Override
  public CompletionStage<?> put(String key, byte[] value) {
    return store.put(key, value, TIMEOUT);
  }

  @Override
  public CompletionStage<byte[]> get(String key) {
    return store.get(key, TIMEOUT).thenApply(entry -> entry.orElseThrow().value());
  }

  @Override
  public AutoCloseable watch(String key, Consumer<byte[]> values) {
    UniqueKillSwitch end =
        store
            .watch(key, puts())
            .viaMat(KillSwitches.single(), Keep.right())
            .to(Sink.foreach(change -> values.accept(change.value().orElseThrow())))
            .run(system);
    return end::shutdown;
  }

  @Override
  public long puts() {
    return store.list("", 1, TIMEOUT).toCompletableFuture().join().revision();
  }
}
