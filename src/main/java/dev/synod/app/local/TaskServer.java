package dev.synod.app.local;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The child's side of a {@link Jvm}: it runs its parent's tasks, and never outlives it. */
public final class TaskServer<H> {
  private final DataOutputStream results;
  private final ExecutorService worker = Executors.newSingleThreadExecutor();

  private TaskServer() throws IOException {
    results = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(Jvm.RESULTS)));
  }

  /** Starts what this JVM hosts, and never returns. If the start fails, so does every task. */
  public static <H> void serve(Callable<H> start) throws IOException {
    new TaskServer<H>().readTasks(start);
  }

  private void readTasks(Callable<H> start) {
    Future<H> hosted = worker.submit(start);
    var tasks = new DataInputStream(System.in);
    try {
      while (true) {
        Frame task = Frame.read(tasks);
        var unused =
            CompletableFuture.supplyAsync(() -> run(task, hosted), worker)
                .thenCompose(result -> result)
                .whenComplete((value, failure) -> answer(task.id(), value, failure));
      }
    } catch (IOException parentIsGone) {
      // The kernel closes the pipe however the parent ends, kill -9 included.
      Runtime.getRuntime().halt(0);
    }
  }

  @SuppressWarnings("unchecked") // The parent's Jvm takes only tasks for an H.
  private CompletionStage<Object> run(Frame task, Future<H> hosted) {
    H started;
    try {
      started = hosted.get();
    } catch (ExecutionException | InterruptedException e) {
      return CompletableFuture.failedFuture(Objects.requireNonNullElse(e.getCause(), e));
    }
    try {
      Object result = ((JvmTask<H, ?>) task.value()).run(started);
      return result instanceof CompletionStage<?> later
          ? later.thenApply(Object.class::cast)
          : CompletableFuture.completedFuture(result);
    } catch (Exception e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private void answer(long id, @Nullable Object value, @Nullable Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    try {
      frame(id, cause == null ? value : cause).write(results);
    } catch (IOException parentIsGone) {
      Runtime.getRuntime().halt(0);
    }
  }

  private static Frame frame(long id, @Nullable Object result) {
    try {
      return Frame.of(id, result);
    } catch (IllegalArgumentException e) {
      return Frame.of(id, new IllegalStateException(result + ". " + e.getMessage()));
    }
  }
}
