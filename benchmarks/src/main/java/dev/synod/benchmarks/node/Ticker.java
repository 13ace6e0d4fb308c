package dev.synod.benchmarks.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.synod.cluster.Synod;
import dev.synod.machine.Applied;
import dev.synod.machine.Emitted;
import dev.synod.machine.MachineContext;
import dev.synod.machine.MachineRef;
import dev.synod.machine.StateMachine;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.util.ByteString;

/**
 * One node's use of a machine that emits each command as an event. A command holds the time at
 * which it was made, by the wall clock that the JVMs share.
 */
public final class Ticker {
  private static final int EVENT_BYTES = 128;
  private static final int PATIENCE_SECONDS = 240;

  /** How long after it was made each event had reached all readers, and when the last had. */
  public record Reading(List<Long> delaysMicros, long endMicros) implements Serializable {}

  /** When the first command was made, and how long one took until its reply. */
  public record Writing(long beganMicros, long medianReplyMicros) implements Serializable {}

  private static final class Machine implements StateMachine<Long, ByteString, Long> {
    @Override
    public Long emptyState() {
      return 0L;
    }

    @Override
    public Applied<Long, Long> apply(
        Long count, ByteString command, MachineContext<ByteString> context) {
      context.emit(command);
      return Applied.of(count + 1, count + 1);
    }
  }

  private final ActorSystem<?> system;
  private final MachineRef<ByteString, Long> machine;
  private CompletableFuture<Reading> reading = new CompletableFuture<>();

  Ticker(ActorSystem<?> system) {
    this.system = system;
    machine = Synod.get(system).init("ticker", new Machine());
  }

  /** Starts readers of the next so many events. Each fails on a gap. Only a sample is timed. */
  public Done watch(int readers, int events, int sampleEvery) {
    long after = machine.lastOffset(SynodAdapter.TIMEOUT).toCompletableFuture().join();
    var delays = new AtomicLongArray(events / sampleEvery);
    var streams = new ArrayList<CompletableFuture<?>>();
    for (int reader = 0; reader < readers; reader++) {
      streams.add(
          machine
              .events(ByteString.class, after)
              .take(events)
              .runWith(
                  Sink.fold(
                      0,
                      (Integer before, Emitted<ByteString> next) -> {
                        int count = before + 1;
                        if (next.offset() != after + count) {
                          throw new IllegalStateException(
                              "Offset " + next.offset() + " came out of turn");
                        }
                        if (count % sampleEvery == 0) {
                          long delay = micros() - next.event().asByteBuffer().getLong();
                          delays.accumulateAndGet(count / sampleEvery - 1, delay, Math::max);
                        }
                        return count;
                      }),
                  system)
              .toCompletableFuture());
    }
    reading =
        CompletableFuture.allOf(streams.toArray(CompletableFuture<?>[]::new))
            .thenApply(
                done ->
                    new Reading(
                        IntStream.range(0, delays.length()).mapToObj(delays::get).toList(),
                        micros()));
    return Done.done();
  }

  public Reading awaitReaders() throws Exception {
    return reading.get(PATIENCE_SECONDS, SECONDS);
  }

  /** Returns once all have been applied. */
  public Writing write(int commands, int inFlight, int pauseMillis) throws InterruptedException {
    long began = micros();
    var replies = new long[commands];
    var room = new Semaphore(inFlight);
    var failure = new AtomicReference<Throwable>();
    for (int command = 0; command < commands && failure.get() == null; command++) {
      room.acquire();
      if (pauseMillis > 0) {
        Thread.sleep(pauseMillis);
      }
      int index = command;
      long made = micros();
      machine
          .ask(
              ByteString.fromByteBuffer(ByteBuffer.allocate(EVENT_BYTES).putLong(0, made)),
              SynodAdapter.TIMEOUT)
          .whenComplete(
              (reply, thrown) -> {
                replies[index] = micros() - made;
                failure.compareAndSet(null, thrown);
                room.release();
              });
    }
    room.acquire(inFlight);
    if (failure.get() != null) {
      throw new IllegalStateException("A command failed", failure.get());
    }
    Arrays.sort(replies);
    return new Writing(began, replies[commands / 2]);
  }

  private static long micros() {
    return Duration.between(Instant.EPOCH, Instant.now()).toNanos() / 1000;
  }
}
