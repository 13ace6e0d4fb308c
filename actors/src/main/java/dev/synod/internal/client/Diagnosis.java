package dev.synod.internal.client;

import dev.synod.paxos.ProcessId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Works out why a queue's calls time out. {@link CallQueue} guards it. */
final class Diagnosis {
  private static final String HELD_BACK =
      "it waited for memory that other replies hold on this node (synod.call-memory)";
  private static final String BEHIND = "the machine answers, but has not got to this call";
  private static final long RECENT_NANOS = 500_000_000;

  private final Replicas replicas;
  private final Supplier<Optional<String>> leader;
  private final Map<ProcessId, String> declined = new LinkedHashMap<>();
  private boolean answeredSinceTick;
  private OptionalLong lastAnswer = OptionalLong.empty();

  Diagnosis(Replicas replicas, Supplier<Optional<String>> leader) {
    this.replicas = replicas;
    this.leader = leader;
  }

  void declined(ProcessId voter, String reason) {
    declined.put(voter, reason);
  }

  /** Calls get through, so what was in their way no longer matters. */
  void answered() {
    declined.clear();
    answeredSinceTick = true;
  }

  /** Dates the answers, which spares each of them a look at the clock. */
  void tick(long now) {
    if (answeredSinceTick) {
      lastAnswer = OptionalLong.of(now);
    }
    answeredSinceTick = false;
  }

  /** {@code heldBack} says that the calls wait for room on this node. */
  String cause(long now, boolean heldBack) {
    var causes = new ArrayList<String>();
    replicas.obstacle().ifPresent(causes::add);
    var decliners = declined.keySet().stream().map(replicas::addressOf).toList();
    if (!declined.isEmpty() && decliners.containsAll(replicas.candidates())) {
      causes.add("no voter can run the machine now");
    }
    if (causes.isEmpty()) {
      causes.add(heldBack ? HELD_BACK : isAnswering(now) ? BEHIND : silence());
    }
    causes.addAll(declined.values());
    return String.join("; ", causes);
  }

  private boolean isAnswering(long now) {
    return lastAnswer.isPresent() && now - lastAnswer.getAsLong() < RECENT_NANOS;
  }

  private String silence() {
    return leader
        .get()
        .map(id -> "voter " + id + " was last known to lead, but no replica answered in time")
        .orElse("no leader is known, so it is likely that no majority of voters can be reached");
  }
}
