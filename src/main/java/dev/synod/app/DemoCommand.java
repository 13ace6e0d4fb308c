package dev.synod.app;

import dev.synod.app.demo.Demo;
import dev.synod.app.local.LocalCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "demo",
    description = "Have three JVMs agree, kill them, and check that they remember.")
final class DemoCommand implements Callable<Integer> {
  record Step(double seconds, String text) {}

  @Mixin private final Output output = new Output();

  private final long started = System.nanoTime();
  private volatile boolean keepFiles;
  private volatile boolean exiting;

  @Override
  public Integer call() throws IOException {
    Path home = Files.createTempDirectory("synod-demo-");
    var cluster = new LocalCluster(home, "a", "b", "c");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(cluster, home)));
    try (cluster) {
      new Demo(cluster, this::print).run();
    } catch (RuntimeException e) {
      if (exiting) {
        return Exit.FAILED.code();
      }
      keepFiles = true;
      Throwable cause = e instanceof CompletionException ? e.getCause() : e;
      throw new Failure(Exit.FAILED, "%s%nThe nodes' logs are in %s".formatted(cause, home), e);
    }
    print("Every claim held.");
    return Exit.OK.code();
  }

  private void print(String text) {
    double seconds = Math.round((System.nanoTime() - started) / 1e8) / 10.0;
    output.result(
        new Step(seconds, text.strip()),
        List.of(String.format(Locale.ROOT, "%5.1f s  %s", seconds, text)));
  }

  private void cleanUp(LocalCluster cluster, Path home) {
    exiting = true;
    cluster.close();
    if (keepFiles) {
      return;
    }
    try (var files = Files.walk(home)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
