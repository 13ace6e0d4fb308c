package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigValueFactory;
import java.util.HashMap;
import java.util.Map;

/** The production plugins under ids of their own, since Pekko starts each id only once. */
record StoragePlugins(String journalId, String snapshotStoreId, Config config) {

  /** Keeps the configurations, which are slow to build, from one actor system to the next. */
  static final class Catalog {
    private static final String JOURNAL_DEFAULTS = "pekko.persistence.journal-plugin-fallback";
    private static final String STORE_DEFAULTS = "pekko.persistence.snapshot-store-plugin-fallback";

    private record Key(int incarnation, int segmentSize) {}

    private final Config defaults;
    private final Config journal;
    private final Config snapshotStore;
    private final Map<Key, StoragePlugins> built = new HashMap<>();

    Catalog(Config root) {
      defaults =
          root.withOnlyPath(JOURNAL_DEFAULTS).withFallback(root.withOnlyPath(STORE_DEFAULTS));
      journal = on(Lane.PROTOCOL, root.getConfig("synod.journal"));
      snapshotStore = on(Lane.SNAPSHOTS, root.getConfig("synod.snapshot-store"));
    }

    StoragePlugins plugins(int incarnation, int segmentSize) {
      return built.computeIfAbsent(new Key(incarnation, segmentSize), this::build);
    }

    private StoragePlugins build(Key key) {
      String journalId = "journal-" + key.incarnation();
      String snapshotStoreId = "snapshot-store-" + key.incarnation();
      Config sized =
          journal.withValue("segment-size", ConfigValueFactory.fromAnyRef(key.segmentSize()));
      return new StoragePlugins(
          journalId,
          snapshotStoreId,
          closed(
              sized
                  .atKey(journalId)
                  .withFallback(snapshotStore.atKey(snapshotStoreId))
                  .withFallback(defaults)));
    }

    /**
     * Falling back on a plain value makes a configuration ignore all later fallbacks. That spares
     * Pekko merging the system's whole configuration with itself for every plugin that it starts.
     */
    private static Config closed(Config config) {
      return config.withFallback(ConfigValueFactory.fromAnyRef(false));
    }

    private static Config on(Lane lane, Config plugin) {
      return ConfigFactory.parseMap(Map.of("plugin-dispatcher", lane.dispatcherId(), "dir", "disk"))
          .withFallback(plugin);
    }
  }
}
