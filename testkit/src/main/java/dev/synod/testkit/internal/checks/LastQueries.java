package dev.synod.testkit.internal.checks;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.replication.ReadIndexMessage.AskReadIndex;
import dev.synod.internal.replication.Replicator;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.Notice;
import dev.synod.paxos.StubbornBroadcast.Broadcast;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A leader that has written a stop marker may answer only the queries that came before it. A later
 * answer is stale only if the next voters are quick, which a run seldom shows.
 */
final class LastQueries {
  private final Set<Batch.Id> asked = new HashSet<>();
  private @Nullable Configuration led;
  private @Nullable Set<Batch.Id> askedBeforeMarker;

  void see(Replicator.Input input) {
    if (input instanceof AskReadIndex ask) {
      asked.add(ask.queries());
    } else if (input instanceof Replicator.Noticed noticed
        && noticed.notice() instanceof Notice.Leading leading) {
      led = leading.configuration();
      askedBeforeMarker = null;
    } else if (input instanceof Replicator.Requested requested
        && requested.request() instanceof Broadcast broadcast
        && broadcast.message() instanceof Write write
        && led != null
        && led.endsWith(write.value())) {
      askedBeforeMarker = new HashSet<>(asked);
    }
  }

  boolean mayAnswer(Batch.Id queries) {
    return askedBeforeMarker == null || askedBeforeMarker.contains(queries);
  }
}
