package dev.synod.benchmarks.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.synod.app.local.TaskServer;
import dev.synod.benchmarks.peers.EtcdClient;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.apache.pekko.Done;

/**
 * The main class of a store's client. It puts the same loads on any store, and checks the result.
 */
public final class StoreHost {
  public static final int KEYS = 10_000;
  public static final int VALUE_BYTES = 128;

  private static final String WATCHED = "watched";
  private static final int PATIENCE_SECONDS = 30;
  private static final int PAUSE_MILLIS = 2;
  private static final long MOST_CALLS = 10_000_000_000L;

  private record Arrival(long number, long nanoTime) {}

  private final StoreClient store;
  private final List<String> keys =
      IntStream.range(0, KEYS).mapToObj("key/%08d"::formatted).toList();
  private final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();
  private long puts;

  private StoreHost(StoreClient store) {
    this.store = store;
  }

  /** Takes "etcd" and its members' URLs, or "synod", the system's name and the voters in HOCON. */
  public static void main(String[] args) throws IOException {
    System.getProperties().putIfAbsent("logback.configurationFile", "benchmark-logback.xml");
    TaskServer.serve(
        () ->
            new StoreHost(
                args[0].equals("etcd")
                    ? new EtcdClient(Arrays.stream(args).skip(1).toList())
                    : new SynodStoreClient(args[1], args[2])));
  }

  /** Gives each key a value, so that every get finds one. */
  public Done fill() {
    for (int first = 0; first < KEYS; first += 500) {
      keys.subList(first, first + 500).stream()
          .map(key -> store.put(key, new byte[VALUE_BYTES]).toCompletableFuture())
          .toList()
          .forEach(CompletableFuture::join);
    }
    puts += KEYS;
    return Done.done();
  }

  public Sample puts(int inFlight, double warmup, double seconds) throws Exception {
    var load = start(value -> store.put(anyKey(), value), inFlight);
    Sample sample = sample(load, warmup, seconds);
    puts += load.stop();
    checkPuts();
    return sample;
  }

  public Sample gets(int inFlight, double warmup, double seconds) throws Exception {
    var load = start(unused -> store.get(anyKey()), inFlight);
    Sample sample = sample(load, warmup, seconds);
    load.stop();
    return sample;
  }

  /** The time from the start of a put until the watcher has it, with the store otherwise idle. */
  public Sample watched(double warmup, double seconds) throws Exception {
    AutoCloseable watch =
        store.watch(
            WATCHED,
            value ->
                arrivals.add(new Arrival(ByteBuffer.wrap(value).getLong(), System.nanoTime())));
    try (watch) {
      timeWatchedPuts(warmup);
      Histogram nanos = timeWatchedPuts(seconds);
      checkPuts();
      return new Sample(
          nanos.getTotalCount(),
          seconds,
          nanos.getValueAtPercentile(50) / 1e6,
          nanos.getValueAtPercentile(99) / 1e6,
          nanos.getMaxValue() / 1e6);
    }
  }

  private Histogram timeWatchedPuts(double seconds) throws Exception {
    var nanos = new Histogram(3);
    long end = System.nanoTime() + (long) (seconds * 1e9);
    do {
      byte[] value = new byte[VALUE_BYTES];
      ByteBuffer.wrap(value).putLong(++puts);
      long sent = System.nanoTime();
      store.put(WATCHED, value).toCompletableFuture().get(PATIENCE_SECONDS, SECONDS);
      Arrival arrival = arrivals.poll(PATIENCE_SECONDS, SECONDS);
      if (arrival == null || arrival.number() != puts) {
        throw new IllegalStateException("The watcher got " + arrival + " for put " + puts);
      }
      nanos.recordValue(arrival.nanoTime() - sent);
      Thread.sleep(PAUSE_MILLIS);
    } while (System.nanoTime() - end < 0);
    return nanos;
  }

  private static Load start(Operation operation, int inFlight) {
    return new Load(operation, Workload.of(inFlight, VALUE_BYTES), MOST_CALLS);
  }

  private static Sample sample(Load load, double warmup, double seconds)
      throws InterruptedException {
    Thread.sleep(Math.round(warmup * 1000));
    load.sample();
    Thread.sleep(Math.round(seconds * 1000));
    return load.sample();
  }

  private String anyKey() {
    return keys.get(ThreadLocalRandom.current().nextInt(KEYS));
  }

  private void checkPuts() {
    long applied = store.puts();
    if (applied != puts) {
      throw new IllegalStateException(applied + " puts were applied, not " + puts);
    }
  }
}
