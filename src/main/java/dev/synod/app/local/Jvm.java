package dev.synod.app.local;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** One run of a node's JVM, and the tasks that it has not answered yet. */
final class Jvm {
  /** For a quick start and a small footprint. Standard output is kept for results. */
  private static final List<String> OPTIONS =
      List.of(
          "-Xms64m",
          "-Xmx192m",
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-XX:-UsePerfData",
          "-XX:+DisplayVMOutputToStderr",
          "-Xlog:disable",
          "-Dlog.level=INFO",
          "-Dsun.misc.unsafe.memory.access=allow");

  private final Process process;
  private final Path log;
  private final DataOutputStream tasks;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, CompletableFuture<Object>> unanswered = new ConcurrentHashMap<>();
  private volatile boolean ended;

  Jvm(Path configuration, Path log) throws IOException {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(OPTIONS);
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(NodeMain.class.getName(), configuration.toString()));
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

  Process process() {
    return process;
  }

  CompletableFuture<Object> submit(Task<?> task) {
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
