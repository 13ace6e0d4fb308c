package dev.synod.internal.replica;

import dev.synod.internal.client.ReplyCache;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Outcome.Failed;
import dev.synod.internal.protocol.Outcome.Kind;
import dev.synod.internal.protocol.Outcome.Portable;
import dev.synod.internal.replica.Fingerprints.Fingerprint;
import dev.synod.internal.replica.MachineImage.ReplyRun;
import dev.synod.internal.replica.MachineImage.RequestsImage;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.pekko.util.ByteString;

/**
 * The request ids that a machine has applied. Which it knows, and which it refuses, follows from
 * the log alone: clocks and memory have their say only through a {@link RequestControl}.
 */
final class RequestTable {
  /** Keeps the fingerprints well within one array. */
  private static final int MAX_IDS = 64 << 20;

  private static final Portable DROPPED =
      new Failed(
          Kind.UNKNOWN, "This request id was applied before, and its reply is no longer kept");

  private final ReplyCache cache;
  private final SortedSet<String> fullVoters = new TreeSet<>();
  private Fingerprints ids = new Fingerprints(0, ByteString.emptyByteString());
  private RequestReplies replies;
  private long expiredBefore;
  private int kept;

  /** Format 1 forgot ids by a count alone, and its logs must replay to the same end. */
  private int countLimit = 1;

  RequestTable(ReplyCache cache) {
    this.cache = cache;
    replies = new RequestReplies(cache);
  }

  /** Runs the command unless its id is known, or there is no room for it. */
  Outcome once(String id, Supplier<Outcome> command, Function<Outcome, Portable> portable) {
    Fingerprint fingerprint = ids.of(id);
    long number = ids.find(fingerprint);
    if (number != Fingerprints.ABSENT) {
      Portable reply = replies.find(number);
      return reply == null ? DROPPED : reply;
    }
    boolean replacesOne = ids.size() >= kept && ids.first() < expiredBefore;
    if (!replacesOne && (!fullVoters.isEmpty() || ids.size() >= MAX_IDS)) {
      return refusal();
    }
    Outcome outcome = command.get();
    if (outcome instanceof Outcome.Failed failed && failed.kind() == Outcome.Kind.NOT_APPLIED) {
      // The log has taken the command back, so its id is free for another try.
      return outcome;
    }
    replies.add(ids.end(), portable.apply(outcome));
    ids.add(fingerprint);
    trim();
    return outcome;
  }

  /** Takes the limit of a caller that opens a session, until the first has left it to time. */
  void limitTo(int count) {
    if (expiresByTime()) {
      return;
    }
    countLimit = count;
    if (expiresByTime()) {
      // Images of format 1 hold no numbers, so replicas agree on them only from here on.
      load(0, ids.stored(), replies.images(), ids.first());
    }
  }

  void apply(RequestControl control) {
    if (control instanceof RequestControl.Expire expire) {
      expiredBefore = Math.max(expiredBefore, Math.min(expire.before(), ids.end()));
      kept = expire.kept();
      trim();
    } else if (control instanceof RequestControl.Full report) {
      if (report.full()) {
        fullVoters.add(report.voter());
      } else {
        fullVoters.remove(report.voter());
      }
    }
  }

  boolean expiresByTime() {
    return countLimit == Batch.Limits.BY_TIME;
  }

  Fingerprints ids() {
    return ids;
  }

  long expiredBefore() {
    return expiredBefore;
  }

  SortedSet<String> fullVoters() {
    return fullVoters;
  }

  RequestsImage image() {
    return new RequestsImage(
        ids.first(),
        ids.stored(),
        countLimit,
        expiredBefore,
        kept,
        List.copyOf(fullVoters),
        replies.images());
  }

  void restore(MachineImage image) {
    RequestsImage stored = image.requestTable().orElseGet(() -> upgraded(image));
    countLimit = stored.countLimit();
    expiredBefore = stored.expiredBefore();
    kept = stored.kept();
    fullVoters.clear();
    fullVoters.addAll(stored.fullVoters());
    load(stored.first(), stored.fingerprints(), stored.replies(), 0);
  }

  private static RequestsImage upgraded(MachineImage image) {
    var known = new Fingerprints(0, ByteString.emptyByteString());
    image.requests().forEach(request -> known.add(known.of(request.id())));
    var all =
        new ReplyRun(0, image.requests().stream().map(MachineImage.RequestImage::outcome).toList());
    return new RequestsImage(
        0, known.stored(), image.limits().requestIds(), 0, 0, List.of(), List.of(all));
  }

  /** The numbers in {@code runs} are higher by {@code shift} than those of their ids. */
  private void load(long first, ByteString fingerprints, List<ReplyRun> runs, long shift) {
    ids = new Fingerprints(first, fingerprints);
    replies.forgetBefore(Long.MAX_VALUE);
    replies = new RequestReplies(cache);
    for (ReplyRun run : runs) {
      long number = run.first() - shift;
      for (Portable reply : run.replies()) {
        if (number >= first) {
          replies.add(number, reply);
        }
        number++;
      }
    }
  }

  private void trim() {
    long before = Math.max(ids.end() - countLimit, Math.min(expiredBefore, ids.end() - kept));
    if (before > ids.first()) {
      ids.forgetBefore(before);
      replies.forgetBefore(before);
    }
  }

  private Failed refusal() {
    String limit =
        fullVoters.isEmpty()
            ? "which is the most that it can"
            : "and voter " + fullVoters.first() + " has no memory for more (synod.call-memory)";
    return new Failed(
        Kind.NOT_APPLIED, "The machine must remember " + ids.size() + " request ids, " + limit);
  }

  void release() {
    replies.forgetBefore(Long.MAX_VALUE);
  }
}
