package dev.synod.testkit;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.internal.RandomRun;
import dev.synod.testkit.internal.checks.Violation;
import dev.synod.testkit.internal.runtime.Counters;
import dev.synod.testkit.internal.runtime.SimulatedRuntime;
import dev.synod.testkit.internal.runtime.Simulation;
import dev.synod.testkit.internal.trace.Trace;
import dev.synod.testkit.internal.workloads.Chronicle;
import dev.synod.testkit.internal.workloads.Numbered;
import dev.synod.testkit.internal.workloads.Subject;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * Runs Synod's production actors and journal on one thread, in virtual time, under faults that a
 * seed chooses. The same seed gives the same run in any JVM.
 *
 * <pre>{@code
 * Simulator.of(Seats::new, random -> new Reserve(random.nextInt(20)))
 *     .withQueries(random -> new Holder(random.nextInt(20)))
 *     .check(50);
 * }</pre>
 *
 * @param <C> the commands and queries of the machine that is simulated
 */
public final class Simulator<C> {
  /** A seed on which a property did not hold. */
  public record Failure(long seed, String message, Throwable cause) {}

  /**
   * The outcome of a range of seeds.
   *
   * @param digest of every step of every run
   * @param counts how often each fault and rare path occurred
   * @param failures the lowest seed first. Each thread stops soon after the first.
   */
  public record Report(
      long runs,
      Duration simulatedTime,
      long digest,
      SortedMap<String, Long> counts,
      List<Failure> failures) {}

  /** One seed, with its trace as lines of text and as a page with a space-time diagram. */
  public record Replay(Report report, Supplier<String> text, Supplier<String> html) {}

  private final Subject<?, C, ?> subject;
  private final Config config;
  private final boolean testsSynod;

  private Simulator(Subject<?, C, ?> subject, Config config, boolean testsSynod) {
    this.testsSynod = testsSynod;
    this.subject = subject;
    this.config = config;
  }

  /** Simulates Synod itself, with a machine that shows any lost or repeated command. */
  public static Simulator<?> builtIn() {
    return new Simulator<>(Chronicle.SUBJECT, Numbered.SERIALIZER, true);
  }

  /**
   * Simulates your machine. Its events are read and its timers fire. Its replies need {@code
   * equals}, and its serializers are taken from {@code application.conf}.
   *
   * @param machine makes the machine for each replica
   * @param commands makes a command, from nothing but the generator that it is given
   */
  public static <S, C, R> Simulator<C> of(
      Supplier<StateMachine<S, C, R>> machine, Function<RandomGenerator, C> commands) {
    return new Simulator<>(
        new Subject<>(machine, commands, Optional.empty(), Optional.empty()),
        ConfigFactory.defaultApplication(),
        false);
  }

  public Simulator<C> withQueries(Function<RandomGenerator, C> queries) {
    return new Simulator<>(subject.withQueries(queries), config, testsSynod);
  }

  /**
   * Makes each run a rolling upgrade to another class, with the same type of state. A run fails if
   * the new class does anything differently while the old version is in force.
   *
   * @param commands makes the commands once every node has the new class, and its version is in
   *     force
   */
  public <S, R> Simulator<C> upgradingTo(
      Supplier<StateMachine<S, C, R>> machine, Function<RandomGenerator, C> commands) {
    return new Simulator<>(
        subject.upgradingTo(new Subject.Successor<>(machine, commands)), config, testsSynod);
  }

  /** Takes serializers from this configuration instead. */
  public Simulator<C> withConfig(Config serializers) {
    return new Simulator<>(subject, serializers, testsSynod);
  }

  /** Runs the seeds from 1 to {@code runs}, and throws an {@link AssertionError} if one fails. */
  public Report check(int runs) {
    Report report = run(1, runs, 1, done -> {});
    if (!report.failures().isEmpty()) {
      Failure first = report.failures().get(0);
      throw new AssertionError(
          "Seed %d failed: %s%nFor its trace, call replay(%d).text().get()"
              .formatted(first.seed(), first.message(), first.seed()),
          first.cause());
    }
    return report;
  }

  /**
   * Runs consecutive seeds. Unless one fails, the report is the same for any number of threads.
   *
   * @param progress told, on any of the threads, how many runs are complete
   */
  public Report run(long firstSeed, long runs, int threads, LongConsumer progress) {
    if (runs < 1 || threads < 1) {
      throw new IllegalArgumentException(
          "Runs and threads must be at least 1, not %d and %d".formatted(runs, threads));
    }
    var tally = new Tally();
    var next = new AtomicLong();
    Runnable worker =
        () -> {
          var runtime = new SimulatedRuntime(config);
          for (long index = next.getAndIncrement();
              index < runs && tally.isClean();
              index = next.getAndIncrement()) {
            runSeed(runtime, firstSeed + index, false, tally);
            progress.accept(tally.runs());
          }
        };
    CompletableFuture.allOf(
            IntStream.range(0, (int) Math.min(threads, runs))
                .mapToObj(
                    index ->
                        CompletableFuture.runAsync(
                            worker, task -> new Thread(task, "simulator-" + index).start()))
                .toArray(CompletableFuture<?>[]::new))
        .join();
    return tally.report();
  }

  /** Runs one seed, and keeps its trace. */
  public Replay replay(long seed) {
    var tally = new Tally();
    Trace trace = runSeed(new SimulatedRuntime(config), seed, true, tally);
    return new Replay(tally.report(), trace::toText, () -> trace.toHtml("Synod, seed " + seed));
  }

  private Trace runSeed(SimulatedRuntime runtime, long seed, boolean keepTrace, Tally tally) {
    Simulation simulation = runtime.begin(seed, keepTrace);
    try {
      new RandomRun(simulation, runtime.defaults(), subject, testsSynod).run();
    } catch (RuntimeException e) {
      tally.fail(
          new Failure(
              seed, e instanceof Violation ? String.valueOf(e.getMessage()) : e.toString(), e));
    }
    tally.add(simulation);
    return simulation.trace();
  }

  private static final class Tally {
    private final Counters counters = new Counters();
    private final SortedMap<Long, Failure> failures = new ConcurrentSkipListMap<>();
    private long runs;
    private Duration simulated = Duration.ZERO;
    private long digest;

    /** The digest is a sum, so the order in which runs end does not matter. */
    synchronized void add(Simulation simulation) {
      runs++;
      simulated = simulated.plusNanos(simulation.now());
      digest += simulation.trace().digest();
      counters.addAll(simulation.counters());
    }

    void fail(Failure failure) {
      failures.put(failure.seed(), failure);
    }

    boolean isClean() {
      return failures.isEmpty();
    }

    synchronized long runs() {
      return runs;
    }

    synchronized Report report() {
      return new Report(runs, simulated, digest, counters.byName(), List.copyOf(failures.values()));
    }
  }
}
