package dev.synod.benchmarks.peers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.synod.app.local.Polling;
import dev.synod.benchmarks.node.StoreClient;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.KV;
import io.etcd.jetcd.maintenance.StatusResponse;
import io.etcd.jetcd.options.WatchOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/** Calls etcd through jetcd. It talks to the leader alone, which spares etcd a hop. */
public final class EtcdClient implements StoreClient {
  private static final Polling POLLING = new Polling(Duration.ofMillis(100), Duration.ofMinutes(1));

  private final Client client;
  private final KV store;

  public EtcdClient(List<String> members) {
    try (Client any = Client.builder().endpoints(members.toArray(String[]::new)).build()) {
      String leader =
          POLLING.awaitValue(
              "etcd's leader",
              () -> members.stream().filter(member -> leads(any, member)).findAny());
      client = Client.builder().endpoints(leader).build();
    }
    store = client.getKVClient();
  }

  private static boolean leads(Client client, String member) {
    try {
      StatusResponse status =
          client.getMaintenanceClient().statusMember(member).orTimeout(5, SECONDS).join();
      return status.getLeader() == status.getHeader().getMemberId();
    } catch (CompletionException starting) {
      return false;
    }
  }

  @Override
  public CompletionStage<?> put(String key, byte[] value) {
    return store.put(bytes(key), ByteSequence.from(value));
  }

  @Override
  public CompletionStage<byte[]> get(String key) {
    return store.get(bytes(key)).thenApply(found -> found.getKvs().get(0).getValue().getBytes());
  }

  @Override
  public AutoCloseable watch(String key, Consumer<byte[]> values) {
    return client
        .getWatchClient()
        .watch(
            bytes(key),
            WatchOption.builder().withRevision(revision() + 1).build(),
            news ->
                news.getEvents()
                    .forEach(event -> values.accept(event.getKeyValue().getValue().getBytes())));
  }

  /** An empty store is at revision 1. */
  @Override
  public long puts() {
    return revision() - 1;
  }

  private long revision() {
    return store.get(bytes("none")).join().getHeader().getRevision();
  }

  private static ByteSequence bytes(String key) {
    return ByteSequence.from(key, UTF_8);
  }
}
