package dev.synod.benchmarks.singleton;

/** A way to run a singleton, and all that it changes from Pekko's defaults. */
public enum Setup {
  PEKKO("Pekko, split brain resolver on defaults", Setup.RESOLVER),
  PEKKO_TUNED(
      "Pekko, `stable-after = 7s`",
      Setup.RESOLVER + "pekko.cluster.split-brain-resolver.stable-after = 7s"),
  INCLUDE(
      "Pekko with `synod-failover.conf`", "include required(classpath(\"synod-failover.conf\"))"),
  SYNOD_SINGLETON("`SynodSingleton`", "pekko.actor.provider = remote");

  private static final String RESOLVER =
      "pekko.cluster.downing-provider-class = org.apache.pekko.cluster.sbr.SplitBrainResolverProvider\n";

  /** Takes back what a local cluster changes, and leaves the joining to the benchmark. */
  private static final String PEKKOS_DEFAULTS =
      """
      pekko.cluster { seed-nodes = [], gossip-interval = 1s, leader-actions-interval = 1s }
      pekko.remote.artery.advanced { outbound-restart-backoff = 1s, outbound-max-restarts = 5 }
      """;

  private final String title;
  private final String changes;

  Setup(String title, String changes) {
    this.title = title;
    this.changes = changes;
  }

  public String title() {
    return title;
  }

  /** Whether its time is nearly all timeouts, which other clusters beside it do not disturb. */
  public boolean mostlyWaits() {
    return this == PEKKO || this == PEKKO_TUNED;
  }

  String settings() {
    return PEKKOS_DEFAULTS + changes;
  }
}
