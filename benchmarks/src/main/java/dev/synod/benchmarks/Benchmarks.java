package dev.synod.benchmarks;

import dev.synod.benchmarks.node.Workload;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The command line of {@code benchmarks/run}. */
@Command(
    name = "benchmarks/run",
    description = "Measures clusters of JVMs on this machine.",
    showDefaultValues = true,
    scope = ScopeType.INHERIT,
    subcommands = {
      Compare.class,
      BesideEtcd.class,
      Failover.class,
      Singleton.class,
      Idle.class,
      Wide.class,
      Soak.class,
      Restart.class,
      Transfer.class,
      Large.class,
      Events.class,
      Chart.class
    })
public final class Benchmarks {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Benchmarks() {}

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Benchmarks())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .registerConverter(Workload.class, Workload::parse)
            .execute(args));
  }
}
