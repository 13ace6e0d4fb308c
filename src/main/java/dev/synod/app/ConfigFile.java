package dev.synod.app;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigResolver;
import com.typesafe.config.ConfigValue;
import dev.synod.journal.StorageException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.pekko.ConfigurationException;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The {@code --config} option, and the actor system that its file describes. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class ConfigFile {
  static final String NODE_ID = "synod.node-id";
  static final String CANONICAL = "pekko.remote.artery.canonical";

  private static final String VOTERS = "synod.voters";
  private static final String DEFAULT_SYSTEM_NAME = "synod";

  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      defaultValue = "${env:SYNOD_CONFIG:-synod.conf}",
      description = "A HOCON file with synod.voters. Default: $SYNOD_CONFIG, or synod.conf.")
  private Path file;

  /** The file's own settings, under any system properties. */
  Config read() {
    if (!Files.exists(file) || Files.isDirectory(file)) {
      throw new Failure(
          Exit.BAD_INPUT, "There is no file %s. Name yours with --config.".formatted(file));
    }
    var options = ConfigParseOptions.defaults().setAllowMissing(false);
    Config own =
        ConfigFactory.defaultOverrides()
            .withFallback(ConfigFactory.parseFile(file.toAbsolutePath().toFile(), options));
    Config resolved = own.resolve(ConfigResolveOptions.defaults().appendResolver(new Defaults()));
    if (!resolved.hasPath(VOTERS)) {
      throw new Failure(
          Exit.BAD_INPUT,
          "%s does not set %2$s. Write it in UTF-8, as in: %2$s { a = \"orders-0:17355\" }"
              .formatted(file, VOTERS));
    }
    return resolved;
  }

  /**
   * Lets a file refer to Pekko's and Synod's defaults. {@code resolveWith} would too, but it fails
   * on a key that is set twice, with a message that holds every setting, passwords included.
   */
  private record Defaults() implements ConfigResolver {
    @Override
    public @Nullable ConfigValue lookup(String path) {
      Config defaults = ConfigFactory.defaultReference();
      return defaults.hasPath(path) ? defaults.getValue(path) : null;
    }

    @Override
    public ConfigResolver withFallback(ConfigResolver none) {
      return this;
    }
  }

  /** The addresses by id. What cannot be parsed is left for Synod to explain as it starts. */
  static SortedMap<String, URI> voters(Config config) {
    var voters = new TreeMap<String, URI>();
    if (config.getValue(VOTERS) instanceof ConfigObject entries) {
      entries.forEach(
          (id, typed) ->
              parse(String.valueOf(typed.unwrapped()))
                  .ifPresent(uri -> voters.put(id.strip(), uri)));
    }
    return voters;
  }

  private static Optional<URI> parse(String typed) {
    try {
      return Optional.of(new URI("pekko://" + typed.replaceAll("^.*://|[\\h\\v]", "")))
          .filter(uri -> uri.getHost() != null && uri.getPort() > 0 && uri.getPort() <= 0xFFFF);
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
  }

  /** Artery talks only to an actor system of the right name, given as {@code name@host:port}. */
  private static String systemName(Config config) {
    return voters(config).values().stream()
        .map(URI::getUserInfo)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(DEFAULT_SYSTEM_NAME);
  }

  static Config listenOn(String host, int port) {
    return ConfigFactory.parseMap(Map.of("hostname", host, "port", port)).atPath(CANONICAL);
  }

  static ActorSystem<Void> start(Config config) {
    // Pekko would start SLF4J on several threads at once, which makes it warn.
    LoggerFactory.getILoggerFactory();
    Config whole =
        config
            .withFallback(ConfigFactory.parseResources("standalone.conf"))
            .withFallback(ConfigFactory.defaultReferenceUnresolved())
            .resolve();
    try {
      return ActorSystem.create(Behaviors.empty(), systemName(config), whole);
    } catch (Exception e) {
      throw explain(e);
    }
  }

  /** Pekko wraps what an extension throws. */
  private static Failure explain(Exception failure) {
    Throwable innermost = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof ConfigurationException || cause instanceof ConfigException) {
        boolean storage = cause.getCause() instanceof StorageException;
        return new Failure(
            storage ? Exit.FAILED : Exit.BAD_INPUT, String.valueOf(cause.getMessage()), failure);
      }
      innermost = cause;
    }
    return new Failure(Exit.FAILED, "Cannot start: " + innermost, failure);
  }
}
