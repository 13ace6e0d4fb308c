package dev.synod.internal.replica;

import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Outcome.Portable;
import dev.synod.internal.replica.MachineImage.RequestImage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The outcomes of the latest commands that had a request id. Ids expire by count alone: a size in
 * bytes depends on the serializer, and replicas that disagreed on it would drift apart.
 */
final class RequestTable {
  private static final long MAX_REPLY_BYTES = 32L << 20;
  private static final Portable DROPPED =
      new Outcome.Failed(
          Outcome.Kind.UNKNOWN,
          "This request id was applied before, and its reply is no longer kept");

  private final Map<String, Portable> outcomes = new LinkedHashMap<>();
  private final Deque<String> withReply = new ArrayDeque<>();
  private long replyBytes;

  RequestTable(List<RequestImage> images) {
    images.forEach(image -> add(image.id(), image.outcome(), Integer.MAX_VALUE));
  }

  @Nullable Portable find(String id) {
    return outcomes.get(id);
  }

  void add(String id, Portable outcome, int limit) {
    if (outcome.equals(DROPPED)) {
      outcomes.put(id, DROPPED);
      return;
    }
    outcomes.put(id, outcome);
    withReply.add(id);
    replyBytes += outcome.weight();
    while (replyBytes > MAX_REPLY_BYTES) {
      dropOldestReply();
    }
    for (var oldest = outcomes.keySet().iterator(); outcomes.size() > limit; oldest.remove()) {
      if (oldest.next().equals(withReply.peekFirst())) {
        dropOldestReply();
      }
    }
  }

  List<RequestImage> images() {
    return outcomes.entrySet().stream()
        .map(e -> new RequestImage(e.getKey(), e.getValue()))
        .toList();
  }

  private void dropOldestReply() {
    replyBytes -= Objects.requireNonNull(outcomes.put(withReply.removeFirst(), DROPPED)).weight();
  }
}
