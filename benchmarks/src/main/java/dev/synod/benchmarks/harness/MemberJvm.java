package dev.synod.benchmarks.harness;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.synod.app.local.Jvm;
import dev.synod.benchmarks.node.Host;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.Member;
import dev.synod.benchmarks.node.Task;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** One run of the JVM in which a library runs one member. */
public final class MemberJvm {
  private static final int REPLY_SECONDS = 300;

  private final Member member;
  private final Jvm<Host> jvm;

  MemberJvm(Library library, Member member, List<String> flags, Path home) throws IOException {
    this.member = member;
    List<String> arguments = new ArrayList<>(flags);
    Stream.of(
            "-Duser.home=" + home,
            "-Djava.io.tmpdir=" + home,
            Host.class.getName(),
            library,
            member.id(),
            member.voterCount(),
            member.firstPort(),
            member.dir(),
            member.sharedMemory())
        .forEach(argument -> arguments.add(argument.toString()));
    jvm = new Jvm<>(arguments, home.resolve("log"));
  }

  public int id() {
    return member.id();
  }

  /** Runs the task there, and waits for its result. */
  public <R> R call(Task<R> task) {
    return submit(task).join();
  }

  /** Runs the task there, after those before it. */
  @SuppressWarnings("unchecked") // The JVM answers each task with that task's result.
  public <R> CompletableFuture<R> submit(Task<R> task) {
    return (CompletableFuture<R>) jvm.submit(task).orTimeout(REPLY_SECONDS, SECONDS);
  }

  /** The size of the member's data directory. */
  public long diskBytes() {
    return size(member.dir().toFile());
  }

  /** Unlike a walk of paths, this takes a file that vanishes for empty. */
  private static long size(File file) {
    File[] children = file.listFiles();
    return children == null
        ? file.length()
        : Arrays.stream(children).mapToLong(MemberJvm::size).sum();
  }

  /** Sends SIGSTOP. */
  public void pause() {
    jvm.signal("STOP");
  }

  boolean isAlive() {
    return jvm.isAlive();
  }

  boolean isVoter() {
    return member.id() < member.voterCount();
  }

  long cpuNanos() {
    return jvm.cpuTime().toNanos();
  }

  void kill() {
    jvm.kill();
  }

  /** Sends SIGTERM, so that a flight recording is written, and SIGKILL if that takes too long. */
  CompletableFuture<Void> stop() {
    return jvm.terminate().completeOnTimeout(null, 10, SECONDS).thenRun(jvm::kill);
  }
}
