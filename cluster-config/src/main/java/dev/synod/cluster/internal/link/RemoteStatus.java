package dev.synod.cluster.internal.link;

import dev.synod.internal.client.MachineClient;
import dev.synod.machine.NotAppliedException;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.ActorPath;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.pattern.AskTimeoutException;
import org.apache.pekko.pattern.Patterns;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a voter's status over Artery, page by page. The question is the name of the last group
 * received, and the answer an encoded {@link StatusPage}.
 */
public record RemoteStatus(
    ExtendedActorSystem system, Function<String, @Nullable String> addressOf, Executor callbacks) {
  static final String RESPONDER = "synod-status";

  private static final Duration ASK_AGAIN_AFTER = Duration.ofSeconds(1);

  public static void respond(ExtendedActorSystem system, Supplier<NodeStatus> status) {
    system.systemActorOf(Props.create(Responder.class, () -> new Responder(status)), RESPONDER);
  }

  public CompletionStage<NodeStatus> of(String voterId, Duration timeout) {
    try {
      return fetch(voterId, List.of(), MachineClient.deadline(System::nanoTime, timeout));
    } catch (NotAppliedException | IllegalArgumentException badTimeoutOrAddress) {
      return CompletableFuture.failedFuture(badTimeoutOrAddress);
    }
  }

  private CompletionStage<NodeStatus> fetch(String id, List<GroupStatus> earlier, long deadline) {
    String address = addressOf.apply(id);
    long left = deadline - System.nanoTime();
    if (address == null) {
      return CompletableFuture.failedFuture(
          new IllegalArgumentException("This node knows of no voter \"" + id + "\""));
    }
    if (left <= 0) {
      return CompletableFuture.failedFuture(
          new TimeoutException("Voter %s at %s did not answer".formatted(id, address)));
    }
    ActorPath responder = ArteryLink.systemActor(system, address, RESPONDER);
    String after = earlier.isEmpty() ? "" : earlier.get(earlier.size() - 1).name();
    Duration wait = Duration.ofNanos(Math.min(left, ASK_AGAIN_AFTER.toNanos()));
    return Patterns.ask(system.actorSelection(responder), after, wait)
        .handleAsync(
            (answer, failure) -> {
              if (failure == null) {
                return uponPage(id, earlier, StatusPage.decode((byte[]) answer), deadline);
              }
              return failure instanceof AskTimeoutException
                      && !system.whenTerminated().isCompleted()
                  ? fetch(id, earlier, deadline)
                  : CompletableFuture.<NodeStatus>failedFuture(failure);
            },
            callbacks)
        .thenCompose(next -> next);
  }

  private CompletionStage<NodeStatus> uponPage(
      String id, List<GroupStatus> earlier, StatusPage page, long deadline) {
    List<GroupStatus> groups =
        Stream.concat(earlier.stream(), page.status().groups().stream()).toList();
    return page.more()
        ? fetch(id, groups, deadline)
        : CompletableFuture.completedFuture(StatusPage.withGroups(page.status(), groups));
  }

  private static final class Responder extends AbstractActor {
    private final Supplier<NodeStatus> status;
    private final long maxBytes =
        ArteryLink.payloadBytes(getContext().getSystem().settings().config());

    Responder(Supplier<NodeStatus> status) {
      this.status = status;
    }

    @Override
    public Receive createReceive() {
      return receiveBuilder()
          .match(
              String.class,
              after ->
                  getSender()
                      .tell(StatusPage.encode(status.get(), after, maxBytes), ActorRef.noSender()))
          .build();
    }
  }
}
