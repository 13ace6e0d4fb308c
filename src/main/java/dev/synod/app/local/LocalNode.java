package dev.synod.app.local;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;

/** One node of a {@link LocalCluster}. Its address and directory outlast its JVMs. */
public final class LocalNode {
  /** For a quick start and a small footprint. */
  private static final List<String> JVM_FLAGS =
      List.of(
          "-Xms64m",
          "-Xmx192m",
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-XX:-UsePerfData",
          "-Dlog.level=INFO",
          "-Dsun.misc.unsafe.memory.access=allow");

  private final String id;
  private final int port;
  private final Path home;
  private volatile @Nullable Jvm<ActorSystem<Void>> jvm;

  LocalNode(String id, int port, Path home) {
    this.id = id;
    this.port = port;
    this.home = home;
  }

  public String id() {
    return id;
  }

  public int port() {
    return port;
  }

  public String address() {
    return Loopback.HOST + ":" + port;
  }

  public Path dataDir() {
    return home.resolve(id);
  }

  /** The configuration that it was last started with. */
  public Path configFile() {
    return home.resolve(id + ".conf");
  }

  /** What all its JVMs have logged. */
  public Path logFile() {
    return home.resolve(id + ".log");
  }

  public boolean isRunning() {
    var current = jvm;
    return current != null && current.isAlive();
  }

  public long pid() {
    return running().pid();
  }

  /** Runs a task in the node and waits for its value. */
  public <T> T get(Task<T> task) {
    return this.<T>submit(task).join();
  }

  /**
   * Starts a task in the node. The result is the outcome of its stage, or a {@link
   * NodeGoneException}. Tasks begin in order, on one thread, so they should not block.
   */
  public <T> CompletableFuture<T> call(Task<? extends CompletionStage<T>> task) {
    return submit(task);
  }

  @SuppressWarnings("unchecked") // The other JVM returns what the task did.
  private <T> CompletableFuture<T> submit(Task<?> task) {
    var current = jvm;
    return current == null
        ? CompletableFuture.failedFuture(new NodeGoneException(logFile()))
        : (CompletableFuture<T>)
            current.submit(task).orTimeout(LocalCluster.PATIENCE.toSeconds(), SECONDS);
  }

  /** Sends SIGKILL, if it runs, and waits for its end. */
  public void kill() {
    var current = jvm;
    if (current != null) {
      current.kill();
    }
  }

  /** Sends SIGTERM, and waits for its orderly end. */
  public void stop() {
    running().terminate().orTimeout(LocalCluster.PATIENCE.toSeconds(), SECONDS).join();
  }

  /** Sends SIGSTOP. */
  public void pause() {
    running().signal("STOP");
  }

  /** Sends SIGCONT. */
  public void resume() {
    running().signal("CONT");
  }

  void launch(String configuration) {
    if (isRunning()) {
      throw new IllegalStateException(id + " is already running");
    }
    var arguments = new ArrayList<>(JVM_FLAGS);
    arguments.addAll(List.of("-cp", System.getProperty("java.class.path")));
    arguments.addAll(List.of(NodeMain.class.getName(), configFile().toString()));
    try {
      Files.writeString(configFile(), configuration);
      jvm = new Jvm<>(arguments, logFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Jvm<ActorSystem<Void>> running() {
    var current = jvm;
    if (current == null || !current.isAlive()) {
      throw new NodeGoneException(logFile());
    }
    return current;
  }

  @Override
  public String toString() {
    return id;
  }
}
