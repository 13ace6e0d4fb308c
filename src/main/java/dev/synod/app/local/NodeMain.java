package dev.synod.app.local;

import com.typesafe.config.ConfigFactory;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.jspecify.annotations.Nullable;

/** A node's JVM: a Pekko application that runs its parent's tasks, and never outlives it. */
final class NodeMain {
  private final DataOutputStream results = new DataOutputStream(System.out);
  private final ExecutorService worker = Executors.newSingleThreadExecutor();

  private NodeMain() {}

  /** Takes the configuration file. */
  public static void main(String[] args) {
    var node = new NodeMain();
    System.setOut(System.err);
    node.serve(new File(args[0]));
  }

  private void serve(File configuration) {
    var system = CompletableFuture.supplyAsync(() -> start(configuration), worker);
    var tasks = new DataInputStream(System.in);
    try {
      while (true) {
        Frame task = Frame.read(tasks);
        var unused =
            CompletableFuture.supplyAsync(() -> run(task, system.join()), worker)
                .thenCompose(result -> result)
                .whenComplete((value, failure) -> answer(task.id(), value, failure));
      }
    } catch (IOException parentIsGone) {
      // The kernel closes the pipe however the parent ends, kill -9 included.
      Runtime.getRuntime().halt(0);
    }
  }

  private static ActorSystem<Void> start(File configuration) {
    var config = ConfigFactory.load(ConfigFactory.parseFile(configuration));
    return ActorSystem.create(Behaviors.empty(), LocalCluster.SYSTEM_NAME, config);
  }

  private static CompletionStage<Object> run(Frame task, ActorSystem<Void> system) {
    try {
      Object result = ((Task<?>) task.value()).run(system);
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
