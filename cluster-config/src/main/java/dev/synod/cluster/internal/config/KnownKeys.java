package dev.synod.cluster.internal.config;

import com.typesafe.config.Config;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Refuses a misspelt key, which would otherwise leave its default in force without a word. */
final class KnownKeys {
  private static final Set<String> WITHOUT_DEFAULT =
      Set.of(SynodSettings.NODE_ID, SynodSettings.VOTERS, SynodSettings.DATA_DIR);

  private KnownKeys() {}

  /** The blocks of dispatchers are left alone: their keys are Pekko's. */
  static void check(Config config, Config reference) {
    Stream<String> plugins =
        Stream.of(SynodSettings.JOURNAL_PLUGIN, SynodSettings.SNAPSHOT_PLUGIN)
            .map(config::getString);
    checkBlock(
        config,
        reference,
        "synod",
        Stream.concat(WITHOUT_DEFAULT.stream(), plugins)
            .filter(key -> key.startsWith("synod."))
            .map(key -> key.substring("synod.".length())));
    checkBlock(config, reference, "synod.link", Stream.empty());
    checkBlock(config, reference, "synod.lease", Stream.empty());
    checkBlock(config, reference, "synod.singleton", Stream.empty());
    checkBlock(
        config,
        reference,
        "synod.journal",
        reference.getObject("pekko.persistence.journal-plugin-fallback").keySet().stream());
    checkBlock(
        config,
        reference,
        "synod.snapshot-store",
        reference.getObject("pekko.persistence.snapshot-store-plugin-fallback").keySet().stream());
  }

  private static void checkBlock(
      Config config, Config reference, String block, Stream<String> alsoKnown) {
    var known = new TreeSet<>(reference.getObject(block).keySet());
    alsoKnown.forEach(known::add);
    for (var entry : config.getObject(block).entrySet()) {
      if (!known.contains(entry.getKey())) {
        throw SynodSettings.bad(
            block + "." + entry.getKey(),
            "There is no such key (%s). Remove it, or use one of %s."
                .formatted(entry.getValue().origin().description(), known));
      }
    }
  }
}
