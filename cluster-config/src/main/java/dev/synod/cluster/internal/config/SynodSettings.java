package dev.synod.cluster.internal.config;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import dev.synod.internal.Tuning;
import dev.synod.internal.storage.Plugins;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.pekko.ConfigurationException;

/**
 * The keys under {@code synod}, checked as far as they can be without a network or a disk.
 *
 * @param nodeId absent on a client
 * @param journalDirectory present on a voter that uses Synod's own journal
 */
public record SynodSettings(
    Optional<String> nodeId,
    SortedMap<String, String> voters,
    Tuning tuning,
    Plugins plugins,
    Optional<Path> journalDirectory,
    boolean watchConnections,
    Duration handOverTimeout) {

  public static final String NODE_ID = "synod.node-id";
  public static final String VOTERS = "synod.voters";
  public static final String DATA_DIR = "synod.data-dir";
  static final String JOURNAL_PLUGIN = "synod.journal-plugin";
  static final String SNAPSHOT_PLUGIN = "synod.snapshot-plugin";

  private static final String OWN_JOURNAL = "synod.journal";
  private static final String OWN_SNAPSHOT_STORE = "synod.snapshot-store";
  private static final Pattern PLUGIN_ID = Pattern.compile("[\\w-]+(\\.[\\w-]+)*");
  private static final Pattern STRAY_QUOTE = Pattern.compile("^['\"„‚\\p{Pi}\\p{Pf}]");
  private static final Pattern VARIABLE = Pattern.compile("\\$[{(A-Za-z_]|%\\w+%");
  private static final String EXAMPLE =
      "Name each voter and its Artery address, as in synod.voters { a = \"orders-0:17355\","
          + " b = \"orders-1:17355\", c = \"orders-2:17355\" }.";

  /** Whether the application means to run Synod, and does not merely have its jar. */
  public static boolean isWanted(Config config) {
    return config.hasPath(VOTERS) || config.hasPath(NODE_ID);
  }

  public static SynodSettings from(Config config, String systemName, ClassLoader loader) {
    KnownKeys.check(config, ConfigFactory.defaultReference(loader));
    SortedMap<String, String> voters = voters(config, systemName);
    Optional<String> nodeId = nodeId(config, voters);
    Tuning tuning = Tuning.from(config);
    ArterySettings.check(config, tuning);
    LeaseConfig.check(config);
    var plugins =
        new Plugins(
            config.getString(JOURNAL_PLUGIN),
            config.getString(SNAPSHOT_PLUGIN),
            ConfigFactory.empty());
    Optional<Path> journalDirectory = Optional.empty();
    if (nodeId.isPresent()) {
      journalDirectory = directoryOf(config, JOURNAL_PLUGIN, OWN_JOURNAL);
      directoryOf(config, SNAPSHOT_PLUGIN, OWN_SNAPSHOT_STORE);
    }
    Duration handOverTimeout = config.getDuration("synod.hand-over-timeout");
    if (handOverTimeout.isNegative()) {
      throw bad("synod.hand-over-timeout", "It is negative. Give 0s or more.");
    }
    return new SynodSettings(
        nodeId,
        voters,
        tuning,
        plugins,
        journalDirectory,
        config.getBoolean("synod.watch-connections"),
        handOverTimeout);
  }

  public static ConfigurationException bad(String key, String causeAndRemedy) {
    return new ConfigurationException(key + ": " + causeAndRemedy);
  }

  private static SortedMap<String, String> voters(Config config, String systemName) {
    if (!config.hasPath(VOTERS)) {
      throw bad(VOTERS, "It is not set. " + EXAMPLE);
    }
    if (!(config.getValue(VOTERS) instanceof ConfigObject entries)) {
      throw bad(VOTERS, "It is not a block of ids and addresses. " + EXAMPLE);
    }
    var voters = new TreeMap<String, String>();
    var idByAddress = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
    for (var entry : new TreeMap<>(entries).entrySet()) {
      String key = VOTERS + "." + entry.getKey();
      ConfigValue value = entry.getValue();
      if (value.valueType() == ConfigValueType.NULL) {
        continue;
      }
      if (value instanceof ConfigObject || value instanceof List) {
        throw bad(key, "It is not one address, or the id has a dot in it. " + EXAMPLE);
      }
      String id = parse(key, () -> Names.nodeId(entry.getKey()));
      String address = parse(key, () -> Names.address(value.unwrapped().toString(), systemName));
      String other = idByAddress.put(address, id);
      if (other != null) {
        throw bad(
            key, "Voter %s is at %s too. Give each its own address.".formatted(other, address));
      }
      if (voters.put(id, address) != null) {
        throw bad(key, "The id is listed twice. Give each voter its own.");
      }
    }
    if (voters.isEmpty()) {
      throw bad(VOTERS, "It is empty. " + EXAMPLE);
    }
    return Collections.unmodifiableSortedMap(voters);
  }

  private static Optional<String> nodeId(Config config, SortedMap<String, String> voters) {
    if (!config.hasPath(NODE_ID)) {
      return Optional.empty();
    }
    String id = Names.trim(config.getString(NODE_ID));
    if (!voters.containsKey(id)) {
      throw bad(
          NODE_ID,
          "\"%s\" is not among %s, which are %s. Use one of them, list this node there, or leave the key out on a client."
              .formatted(id, VOTERS, voters.keySet()));
    }
    return Optional.of(id);
  }

  /** Checks that the plugin exists, and finds its directory if it is Synod's own. */
  private static Optional<Path> directoryOf(Config config, String pluginKey, String own) {
    String plugin = config.getString(pluginKey);
    if (!PLUGIN_ID.matcher(plugin).matches() || !config.hasPath(plugin + ".class")) {
      throw bad(
          pluginKey,
          "No plugin is configured under \"%s\". Put its jar on the class path, or use \"%s\"."
              .formatted(plugin, own));
    }
    if (!config.getString(plugin + ".class").equals(config.getString(own + ".class"))) {
      return Optional.empty();
    }
    String key = config.getString(plugin + ".dir").isBlank() ? DATA_DIR : plugin + ".dir";
    String directory = config.hasPath(key) ? config.getString(key) : "";
    if (directory.isBlank()) {
      throw bad(
          key, "It is not set. Give a directory on a durable local disk that only this node uses.");
    }
    if (directory.startsWith("~") || !directory.equals(Names.trim(directory))) {
      throw bad(
          key,
          "\"%s\" has a '~' or a space at one end, which would become part of the name. Write the full path."
              .formatted(directory));
    }
    if (STRAY_QUOTE.matcher(directory).find()) {
      throw bad(
          key,
          "%s has a quote that would become part of the name. Use straight double quotes."
              .formatted(directory));
    }
    if (directory.indexOf('\uFFFD') >= 0) {
      throw bad(
          key,
          "\"%s\" has a character that could not be read. Save the file as UTF-8."
              .formatted(directory));
    }
    Path path = parse(key, () -> Path.of(directory).toAbsolutePath());
    if (VARIABLE.matcher(directory).find() && !Files.isDirectory(path)) {
      throw bad(
          key,
          "\"%s\" has a variable that would become part of the name. Put it outside the quotes, as in ${HOME}\"/synod\"."
              .formatted(directory));
    }
    return Optional.of(path);
  }

  private static <T> T parse(String key, Supplier<T> parser) {
    try {
      return parser.get();
    } catch (IllegalArgumentException e) {
      throw bad(key, String.valueOf(e.getMessage()));
    }
  }
}
