package dev.synod.app.local;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One run of a child JVM, and the tasks that it has not answered yet. Its main method calls {@link
 * TaskServer#serve}.
 *
 * @param <H> what it hosts, and hands to each task
 */
public final class Jvm<H> {
  /** Results get a descriptor of their own, since a JVM and its libraries print what they like. */
  private static final List<String> REDIRECTION =
      List.of("sh", "-c", "exec \"$@\" 3>&1 1>&2", "sh");

  static final String RESULTS = "/dev/fd/3";

  private final Process process;
  private final Path log;
  private final DataOutputStream tasks;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, CompletableFuture<Object>> unanswered = new ConcurrentHashMap<>();
  private volatile boolean ended;

  /** Runs {@code java} with these arguments, and appends all that it prints to the log. */
  public Jvm(List<String> arguments, Path log) throws IOException {
    var command = new ArrayList<>(REDIRECTION);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(arguments);
    this.log = log;
    process =
        new ProcessBuilder(command)
            .redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .start();
    tasks = new DataOutputStream(new BufferedOutputStream(process.getOutputStream()));
    var reader = new Thread(this::readResults, "results-of-" + process.pid());
    reader.setDaemon(true);
    reader.start();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public long pid() {
    return process.pid();
  }

  public Duration cpuTime() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  /** Sends the signal of that name, such as STOP. */
  public void signal(String name) {
    try {
      var kill = new ProcessBuilder("sh", "-c", "kill -%s %d".formatted(name, pid()));
      if (kill.start().onExit().join().exitValue() != 0) {
        throw new NodeGoneException(log);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends SIGKILL, and waits for its end. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** Sends SIGTERM. Completes at its end. */
  public CompletableFuture<Void> terminate() {
    // Process.destroy would also close the pipe, which ends the JVM at once.
    process.toHandle().destroy();
    return process.onExit().thenRun(() -> {});
  }

  /**
   * Starts a task, after those before it, on one thread. The result is what it returns or throws,
   * or the outcome of the stage that it returns, or else a {@link NodeGoneException}.
   */
  public CompletableFuture<Object> submit(JvmTask<H, ?> task) {
    Frame frame = Frame.of(ids.incrementAndGet(), task);
    var result = new CompletableFuture<Object>();
    unanswered.put(frame.id(), result);
    try {
      frame.write(tasks);
    } catch (IOException e) {
      result.completeExceptionally(new NodeGoneException(log));
    }
    if (ended) {
      result.completeExceptionally(new NodeGoneException(log));
    }
    return result;
  }

  private void readResults() {
    try (var results = new DataInputStream(process.getInputStream())) {
      while (true) {
        Frame frame = Frame.read(results);
        Object value = frame.value();
        var result = unanswered.remove(frame.id());
        if (result != null && value instanceof Throwable failure) {
          result.completeExceptionally(failure);
        } else if (result != null) {
          result.complete(value);
        }
      }
    } catch (IOException e) {
      ended = true;
      unanswered.values().forEach(task -> task.completeExceptionally(new NodeGoneException(log)));
    }
  }
}
