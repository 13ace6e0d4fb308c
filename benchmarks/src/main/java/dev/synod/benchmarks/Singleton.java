package dev.synod.benchmarks;

import dev.synod.benchmarks.singleton.Outage;
import dev.synod.benchmarks.singleton.Outage.Fault;
import dev.synod.benchmarks.singleton.Setup;
import dev.synod.benchmarks.singleton.Siege;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** How long a singleton is absent after a fault, and whether it stays where there is none. */
@Command(
    name = "singleton",
    description = "Time until a singleton is back, with Pekko alone and with Synod.")
final class Singleton implements Callable<Integer> {
  @Mixin private final Output output = new Output();

  @Option(
      names = "--setups",
      split = ",",
      defaultValue = "pekko,pekko_tuned,include,synod_singleton",
      description = "The rows to measure.")
  private List<Setup> setups = List.of();

  @Option(
      names = "--faults",
      split = ",",
      defaultValue = "kill,partition,stop",
      description = "The faults. Only synod_singleton is timed after a stop.")
  private List<Fault> faults = List.of();

  @Option(
      names = "--rounds",
      description = "How often each of Synod's rows runs. Pekko's run once, side by side.")
  private int rounds = 2;

  @Option(
      names = "--hold",
      paramLabel = "SECONDS",
      description = "Instead, keep a SynodSingleton for this long under full load and elections.")
  private double hold;

  @Option(
      names = "--election-every",
      paramLabel = "SECONDS",
      description = "With --hold, the calm between elections.")
  private double electionEvery = 8;

  private final List<Outage.Result> results = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    if (hold > 0) {
      return hold();
    }
    List<Outage> waiting = new ArrayList<>();
    try {
      for (Setup setup : setups.stream().filter(Setup::mostlyWaits).toList()) {
        for (Fault fault : faultsOf(setup)) {
          waiting.add(new Outage(setup, fault));
        }
      }
      measureSideBySide(waiting);
    } finally {
      for (Outage outage : waiting) {
        outage.close();
      }
    }
    for (int round = 0; round < rounds; round++) {
      for (Setup setup : setups.stream().filter(setup -> !setup.mostlyWaits()).toList()) {
        for (Fault fault : faultsOf(setup)) {
          try (var outage = new Outage(setup, fault)) {
            measureSideBySide(List.of(outage));
          }
        }
      }
    }
    print();
    return 0;
  }

  private List<Fault> faultsOf(Setup setup) {
    return faults.stream()
        .filter(fault -> fault != Fault.STOP || setup == Setup.SYNOD_SINGLETON)
        .toList();
  }

  /** Starting is the busy part, so the clusters start one after another. */
  private void measureSideBySide(List<Outage> outages)
      throws IOException, InterruptedException, ExecutionException {
    outages.forEach(Outage::prepare);
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      var running = outages.stream().map(outage -> threads.submit(outage::measure)).toList();
      for (var result : running) {
        results.add(output.record(result.get()));
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private void print() {
    var table =
        new Table("Setup", "Fault", "Runs", "Singleton, slowest s", "All shards, slowest s");
    Table.groupBy(results, run -> List.of(run.setup(), run.fault()))
        .values()
        .forEach(
            runs ->
                table.row(
                    runs.get(0).setup().title(),
                    runs.get(0).fault().name().toLowerCase(Locale.ROOT),
                    runs.size(),
                    slowest(runs.stream().map(Outage.Result::singletonSeconds)),
                    slowest(runs.stream().map(Outage.Result::shardsSeconds))));
    table.print();
  }

  private static String slowest(Stream<@Nullable Double> seconds) {
    return seconds.filter(Objects::nonNull).max(Double::compare).map(Table::format).orElse("-");
  }

  private int hold() throws IOException, InterruptedException {
    Siege.Result result = output.record(Siege.run(hold, electionEvery));
    var table =
        new Table(
            "Seconds",
            "Leaders paused",
            "Leaders killed",
            "Commands/s",
            "Failed calls",
            "Singleton");
    table.row(
        result.seconds(),
        result.pauses(),
        result.kills(),
        result.commandsPerSecond(),
        result.failedCalls(),
        result.kept() ? "kept" : "lost");
    table.print();
    return result.kept() ? 0 : 1;
  }
}
