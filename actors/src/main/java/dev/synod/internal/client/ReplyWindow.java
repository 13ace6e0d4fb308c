package dev.synod.internal.client;

import dev.synod.internal.client.ReplyCredit.Claim;
import org.jspecify.annotations.Nullable;

/**
 * Holds calls back so that their replies fit, judging by the replies so far. A command's reply
 * cannot be refused once it exists, so this is where calls wait. {@link CallQueue} guards it.
 */
final class ReplyWindow {
  /** The first batch has this many calls, and each may have this many times those of the last. */
  private static final int GROWTH = 8;

  private static final String BUILT_IN_PREFIX = "synod.";
  private static final String STORE_PREFIX = "synod.kv.";

  private final long window;
  private final boolean builtIn;
  private final CallMemory node;
  private final Runnable wakeCaller;
  private long bytesPerReply;
  private @Nullable Claim claim;

  ReplyWindow(String group, CallContext context, Runnable wakeCaller) {
    this.wakeCaller = wakeCaller;
    window = context.tuning().replyWindowBytes();
    builtIn = group.startsWith(BUILT_IN_PREFIX) && !group.startsWith(STORE_PREFIX);
    node = context.memory();
    bytesPerReply = Math.max(1, window / GROWTH);
  }

  /** How many calls may follow the {@code unfinished} ones that were sent. */
  int room(int unfinished) {
    return isWaiting() ? 0 : (int) Math.max(0, Math.max(1, window / bytesPerReply) - unfinished);
  }

  /** How many of these calls the node has room for. If none, the caller is woken once it has. */
  int reserve(int calls) {
    if (builtIn) {
      return calls; // A lease's renewal must not wait for users' machines.
    }
    if (claim == null) {
      // Small replies may turn large, and should not do so in every machine at once.
      long least = Math.max(1, window / 16);
      long bytes = calls * bytesPerReply;
      claim =
          (bytes > least ? node.largeReplies : node.smallReplies)
              .claim(Math.max(bytes, least), wakeCaller);
    }
    return claim.isGranted() ? (int) Math.min(calls, Math.max(1, claim.bytes / bytesPerReply)) : 0;
  }

  /** Hands over what {@link #reserve} claimed, if anything. */
  @Nullable Claim takeClaim() {
    Claim taken = claim;
    claim = null;
    return taken;
  }

  void cancel() {
    Claim unused = takeClaim();
    if (unused != null) {
      unused.release();
    }
  }

  boolean isWaiting() {
    return claim != null && !claim.isGranted();
  }

  void observe(long averageBytes) {
    bytesPerReply = Math.max(1, Math.max(averageBytes, bytesPerReply / GROWTH));
  }
}
