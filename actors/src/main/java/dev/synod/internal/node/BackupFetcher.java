package dev.synod.internal.node;

import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.node.BackupSource.AskBackup;
import dev.synod.internal.node.BackupSource.BackupChunk;
import dev.synod.machine.NotAppliedException;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/** Repeats each request of a backup until a {@link BackupSource} has answered, or is silent. */
public final class BackupFetcher {
  /** In intervals between repeats. */
  private static final int PATIENCE = 20;

  private static final Duration REPEAT_AFTER = Duration.ofMillis(250);

  /** {@link BackupChunk} is one too. */
  public interface Input {}

  /** The result is a chunk or a refusal. The asker may complete it to give up. */
  record Fetch(ProcessId voter, AskBackup ask, CompletableFuture<BackupChunk> result)
      implements Input {}

  private record Repeat(long copy) implements Input {}

  private static final class Open {
    final Fetch fetch;
    int unanswered;

    Open(Fetch fetch) {
      this.fetch = fetch;
    }
  }

  private final TimerScheduler<Input> timers;
  private final Peers peers;
  private final Map<Long, Open> byCopy = new HashMap<>();

  static Behavior<Input> create(Peers peers) {
    return Behaviors.withTimers(
        timers -> {
          var fetcher = new BackupFetcher(timers, peers);
          return Behaviors.receive(Input.class)
              .onMessage(Fetch.class, fetcher::uponFetch)
              .onMessage(Repeat.class, fetcher::uponRepeat)
              .onMessage(BackupChunk.class, fetcher::uponChunk)
              .build();
        });
  }

  private BackupFetcher(TimerScheduler<Input> timers, Peers peers) {
    this.timers = timers;
    this.peers = peers;
  }

  private Behavior<Input> uponFetch(Fetch fetch) {
    byCopy.put(fetch.ask().copy(), new Open(fetch));
    return uponRepeat(new Repeat(fetch.ask().copy()));
  }

  private Behavior<Input> uponRepeat(Repeat repeat) {
    Open open = byCopy.get(repeat.copy());
    if (open == null) {
      return Behaviors.same();
    }
    Fetch fetch = open.fetch;
    if (open.unanswered++ > PATIENCE) {
      fetch.result().completeExceptionally(new NotAppliedException("It does not answer."));
    }
    if (fetch.result().isDone()) {
      byCopy.remove(repeat.copy());
    } else {
      peers.send(fetch.voter(), fetch.ask().group(), fetch.ask());
      timers.startSingleTimer(repeat, REPEAT_AFTER);
    }
    return Behaviors.same();
  }

  private Behavior<Input> uponChunk(BackupChunk chunk) {
    Open open = byCopy.get(chunk.copy());
    if (open != null && open.fetch.ask().offset() == chunk.offset()) {
      open.unanswered = 0;
      if (chunk.refusal().isPresent()) {
        open.fetch.result().completeExceptionally(new NotAppliedException(chunk.refusal().get()));
      } else if (chunk.header().isPresent()) {
        open.fetch.result().complete(chunk);
      }
    }
    return Behaviors.same();
  }
}
