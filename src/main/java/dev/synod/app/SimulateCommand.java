package dev.synod.app;

import dev.synod.testkit.Simulator;
import dev.synod.testkit.Simulator.Replay;
import dev.synod.testkit.Simulator.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "simulate",
    description = "Run the production code under seeded faults, and check every property.")
final class SimulateCommand implements Callable<Integer> {
  private static final long DEFAULT_RUNS = 100;
  private static final int TRACE_TAIL = 200;
  private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(2);

  record FailedSeed(long seed, String message, String replay) {}

  record Result(
      long firstSeed,
      long runs,
      long simulatedSeconds,
      SortedMap<String, Long> counts,
      List<FailedSeed> failures,
      List<String> trace,
      String digest) {}

  @Option(names = "--seed", paramLabel = "N", description = "The first seed. Default: 1.")
  private @Nullable Long seed;

  @Option(
      names = "--runs",
      paramLabel = "N",
      description = "How many seeds. Default: " + DEFAULT_RUNS + ", or 1 with --seed or --html.")
  private @Nullable Long runs;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Write a space-time diagram of the failing seed, or else of the first.")
  private @Nullable Path html;

  @Option(names = "--trace", description = "Print the whole trace of that same seed.")
  private boolean wholeTrace;

  @Mixin private final Output output = new Output();

  private final Simulator<?> simulator;
  private long lastProgress = System.nanoTime();

  SimulateCommand() {
    this(Simulator.builtIn());
  }

  SimulateCommand(Simulator<?> simulator) {
    this.simulator = simulator;
  }

  @Override
  public Integer call() {
    long first = seed != null ? seed : 1;
    long count = runs != null ? runs : seed != null || html != null ? 1 : DEFAULT_RUNS;
    if (count < 1) {
      throw new Failure(Exit.BAD_INPUT, "--runs must be at least 1, not " + count);
    }
    if (html != null && !Files.isDirectory(html.toAbsolutePath().resolveSibling(""))) {
      throw new Failure(Exit.BAD_INPUT, "Cannot write " + html + ": its directory does not exist");
    }
    int threads = Runtime.getRuntime().availableProcessors();
    output.note(
        "Simulating seeds %d to %d, on up to %d threads"
            .formatted(first, first + count - 1, threads));
    Report report = simulator.run(first, count, threads, done -> showProgress(done, count));
    List<FailedSeed> failures = report.failures().stream().map(SimulateCommand::describe).toList();
    var result =
        new Result(
            first,
            report.runs(),
            report.simulatedTime().toSeconds(),
            report.counts(),
            failures,
            replay(failures.stream().findFirst().map(FailedSeed::seed), first),
            HexFormat.of().toHexDigits(report.digest()));
    output.result(result, describe(result));
    return Exit.okIf(failures.isEmpty()).code();
  }

  private synchronized void showProgress(long done, long count) {
    if (System.nanoTime() - lastProgress > PROGRESS_INTERVAL.toNanos()) {
      lastProgress = System.nanoTime();
      output.note("%d of %d".formatted(done, count));
    }
  }

  /** Writes the diagram if it is wanted, and returns as much of the trace as is. */
  private List<String> replay(Optional<Long> failed, long first) {
    boolean tracing = wholeTrace || failed.isPresent();
    if (!tracing && html == null) {
      return List.of();
    }
    Replay replay = simulator.replay(failed.orElse(first));
    if (html != null) {
      try {
        Files.writeString(html, replay.html().get());
      } catch (IOException e) {
        throw new Failure(Exit.FAILED, "Cannot write the diagram: " + e, e);
      }
      output.note("Wrote " + html);
    }
    List<String> trace = tracing ? replay.text().get().lines().toList() : List.of();
    return trace.subList(wholeTrace ? 0 : Math.max(0, trace.size() - TRACE_TAIL), trace.size());
  }

  private static FailedSeed describe(Simulator.Failure failure) {
    return new FailedSeed(
        failure.seed(),
        failure.message(),
        "./synod simulate --seed %d --trace".formatted(failure.seed()));
  }

  private static List<String> describe(Result result) {
    var counts = new ArrayList<>(List.of(List.of("FAULT OR PATH", "TIMES")));
    result.counts().forEach((name, times) -> counts.add(List.of(name, times.toString())));
    var lines = new ArrayList<>(Output.table(counts));
    lines.add("");
    lines.addAll(result.trace());
    for (FailedSeed failure : result.failures()) {
      lines.addAll(
          "Seed %d failed: %s".formatted(failure.seed(), failure.message()).lines().toList());
      lines.add("Replay it with: " + failure.replay());
    }
    lines.add(
        "%s: %d runs from seed %d, digest %s"
            .formatted(
                result.failures().isEmpty() ? "Every property held" : "FAILED",
                result.runs(),
                result.firstSeed(),
                result.digest()));
    return lines;
  }
}
