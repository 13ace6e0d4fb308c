package dev.synod.benchmarks.harness;

import dev.synod.benchmarks.node.Library;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that shape the nodes' JVMs. */
public final class NodeOptions {
  @Option(
      names = "--jvm",
      paramLabel = "FLAG",
      description =
          "A further JVM flag for the nodes, in which {node} is the node's number. Repeatable.")
  private List<String> extraFlags = new ArrayList<>();

  @Option(
      names = "--classpath",
      description = "Classes that the nodes load in preference to the built ones.")
  private String extraClasspath = "";

  /** The same options, but the JVM chooses its collector, as it does for most users. */
  public NodeOptions withJvmsCollector() {
    var options = new NodeOptions();
    options.extraFlags.add("-XX:-UseParallelGC");
    options.extraFlags.addAll(extraFlags);
    options.extraClasspath = extraClasspath;
    return options;
  }

  List<String> jvmFlags(Library library, int heapMiB, int node) {
    List<String> flags = new ArrayList<>();
    flags.addAll(
        List.of(
            "-Xms" + heapMiB + "m",
            "-Xmx" + heapMiB + "m",
            "-XX:+UseParallelGC",
            "-XX:+ExitOnOutOfMemoryError",
            "-Djava.net.preferIPv4Stack=true"));
    Stream.of("jdk.internal.misc", "sun.nio.ch", "java.nio", "java.lang", "java.util.zip")
        .forEach(opened -> flags.add("--add-opens=java.base/" + opened + "=ALL-UNNAMED"));
    extraFlags.forEach(flag -> flags.add(flag.replace("{node}", Integer.toString(node))));
    flags.addAll(List.of("-cp", classpath(library)));
    return flags;
  }

  /**
   * Aeron's jar holds another version of Agrona than Pekko's, so only Aeron gets it. SOFAJRaft
   * likewise gets its own Netty, and only that.
   */
  private String classpath(Library library) {
    boolean jraft = library == Library.JRAFT || library == Library.JRAFT_ROCKSDB;
    Stream<String> built =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> library == Library.AERON || !entry.contains("aeron-all"))
            .filter(entry -> !entry.contains("/io/netty/") || entry.contains("netty-all") == jraft);
    return Stream.concat(Stream.of(extraClasspath), built)
        .filter(entry -> !entry.isEmpty())
        .collect(Collectors.joining(File.pathSeparator));
  }
}
