package dev.synod.benchmarks.harness;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.synod.benchmarks.node.Host;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Member;
import dev.synod.benchmarks.node.Pipe;
import dev.synod.benchmarks.node.Task;
import java.io.File;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** The harness's handle on one run of a node's JVM. */
public final class Node {
  private static final int REPLY_SECONDS = 300;

  private final ExecutorService turns = Executors.newSingleThreadExecutor();
  private final Member member;
  private final Process process;
  private final Future<Pipe> pipe;

  Node(Library library, Member member, List<String> javaCommand, Path home) throws IOException {
    this.member = member;
    Path socket = home.resolve("socket");
    Files.deleteIfExists(socket);
    var listener =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket));
    List<String> command = new ArrayList<>(javaCommand);
    Stream.of(
            "-Duser.home=" + home,
            "-Djava.io.tmpdir=" + home,
            Host.class.getName(),
            socket,
            library,
            member.id(),
            member.voterCount(),
            member.firstPort(),
            member.dir(),
            member.sharedMemory())
        .forEach(argument -> command.add(argument.toString()));
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(home.resolve("log").toFile()))
            .start();
    pipe =
        turns.submit(
            () -> {
              try (listener) {
                return new Pipe(listener.accept());
              }
            });
    var unused = process.onExit().thenRun(turns::shutdownNow);
  }

  public int id() {
    return member.id();
  }

  /** Runs the task in the node's JVM, and waits for its result. */
  public <R> R call(Task<R> task) throws Exception {
    return submit(task).get();
  }

  /** Runs the task in the node's JVM, after those before it. */
  @SuppressWarnings("unchecked") // The node answers each task with that task's result.
  public <R> CompletableFuture<R> submit(Task<R> task) {
    var result = new CompletableFuture<R>();
    turns.execute(
        () -> {
          try {
            pipe.get().send(task);
            result.complete((R) pipe.get().receive());
          } catch (IOException
              | ClassNotFoundException
              | InterruptedException
              | ExecutionException e) {
            result.completeExceptionally(new IOException("Node " + id() + " has exited", e));
          }
        });
    return result.orTimeout(REPLY_SECONDS, SECONDS);
  }

  /** Sends SIGKILL, and waits for the end. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** The size of the node's data directory. */
  public long diskBytes() {
    return size(member.dir().toFile());
  }

  /** Unlike a walk of paths, this takes a file that vanishes for empty. */
  private static long size(File file) {
    File[] children = file.listFiles();
    return children == null ? file.length() : Arrays.stream(children).mapToLong(Node::size).sum();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  boolean isVoter() {
    return member.id() < member.voterCount();
  }

  long cpuNanos() {
    return process.info().totalCpuDuration().orElseThrow().toNanos();
  }

  /** Sends SIGTERM, so that a flight recording is written, and SIGKILL if that takes too long. */
  CompletableFuture<Void> stop() {
    process.destroy();
    return process.onExit().completeOnTimeout(process, 10, SECONDS).thenRun(this::kill);
  }
}
