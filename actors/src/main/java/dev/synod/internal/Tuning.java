package dev.synod.internal;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import java.time.Duration;

/** The timeouts and limits under {@code synod}. Each is explained in {@code reference.conf}. */
public record Tuning(
    Duration heartbeatInterval,
    Duration suspectAfter,
    Duration storageTimeout,
    Duration retransmitAfter,
    Duration progressInterval,
    int maxCommandBytes,
    int maxBatchBytes,
    int batchesInFlight,
    int maxPendingCalls,
    long maxPendingBytes,
    long windowBytes,
    long snapshotAfterBytes,
    int requestIdsKept,
    int sessionsKept,
    Duration requestIdRetention,
    long callMemoryBytes,
    int snapshotPartBytes,
    long eventRetentionBytes,
    long eventMemoryBytes) {

  /** No node's setting can take a machine below this. */
  private static final int MIN_REQUEST_IDS_KEPT = 100_000;

  private static final long MIB = 1 << 20;

  /** Room in a batch for its header and for a command's request id and framing. */
  private static final int BATCH_OVERHEAD_BYTES = 512;

  /** Reads the keys under {@code synod} in a whole configuration. */
  public static Tuning from(Config config) {
    var tuning =
        new Tuning(
            duration(config, "synod.heartbeat-interval"),
            duration(config, "synod.suspect-after"),
            duration(config, "synod.storage-timeout"),
            duration(config, "synod.retransmit-after"),
            duration(config, "synod.progress-interval"),
            (int) bytes(config, "synod.max-command-size", Integer.MAX_VALUE / 2),
            (int) bytes(config, "synod.max-batch-size", Integer.MAX_VALUE / 2),
            count(config, "synod.batches-in-flight"),
            count(config, "synod.max-pending-calls"),
            bytes(config, "synod.max-pending-size", Long.MAX_VALUE),
            bytes(config, "synod.window-size", Long.MAX_VALUE / 8),
            bytes(config, "synod.snapshot-after", Long.MAX_VALUE / 8),
            Math.max(MIN_REQUEST_IDS_KEPT, count(config, "synod.request-ids-kept")),
            count(config, "synod.sessions-kept"),
            duration(config, "synod.request-id-retention"),
            config.getString("synod.call-memory").equals("auto")
                ? Runtime.getRuntime().maxMemory() / 4
                : bytes(config, "synod.call-memory", Long.MAX_VALUE / 8),
            (int) Math.max(64 << 10, Math.min(2 * MIB, config.getBytes("synod.window-size") / 4)),
            bytes(config, "synod.event-retention", Long.MAX_VALUE / 8),
            config.getString("synod.event-memory").equals("auto")
                ? Runtime.getRuntime().maxMemory() / 8
                : bytes(config, "synod.event-memory", Long.MAX_VALUE / 8));
    require(
        tuning.callMemoryBytes >= MIB, config, "synod.call-memory", "give auto, or at least 1MiB");
    require(
        tuning.requestIdRetention.toDays() <= 3650,
        config,
        "synod.request-id-retention",
        "give at most 3650d");
    require(
        tuning.suspectAfter.compareTo(tuning.heartbeatInterval.multipliedBy(2)) >= 0,
        config,
        "synod.suspect-after",
        "make it at least twice synod.heartbeat-interval");
    require(
        tuning.maxBatchBytes >= tuning.maxCommandBytes + BATCH_OVERHEAD_BYTES,
        config,
        "synod.max-batch-size",
        "make it at least %d bytes larger than synod.max-command-size"
            .formatted(BATCH_OVERHEAD_BYTES));
    require(
        tuning.maxPendingBytes >= tuning.maxBatchBytes,
        config,
        "synod.max-pending-size",
        "make it at least synod.max-batch-size");
    return tuning;
  }

  /** The wait that follows one of {@code delay} which brought no answer. */
  public Duration backOff(Duration delay) {
    Duration doubled = delay.multipliedBy(2);
    return doubled.compareTo(progressInterval) < 0 ? doubled : progressInterval;
  }

  /** How much of one machine's replies a caller asks for, and a replica sends, at a time. */
  public long replyWindowBytes() {
    return Math.min(MIB, callMemoryBytes / 64);
  }

  /** The largest serialized reply that this node sends or takes. */
  public long maxReplyBytes() {
    return Math.max(maxCommandBytes, Math.min(callMemoryBytes / 4, 1024 * MIB));
  }

  /** How long a replica holds replies for a caller that has fallen silent. */
  public Duration replyPatience() {
    return progressInterval.multipliedBy(5);
  }

  private static Duration duration(Config config, String key) {
    Duration duration = config.getDuration(key);
    require(duration.toMillis() >= 10, config, key, "give at least 10ms, with its unit, as in 2s");
    return duration;
  }

  private static long bytes(Config config, String key, long max) {
    long bytes = config.getBytes(key);
    require(bytes > 0 && bytes <= max, config, key, "give a size from 1 to " + max + " bytes");
    return bytes;
  }

  private static int count(Config config, String key) {
    int count = config.getInt(key);
    require(count > 0, config, key, "give a number above 0");
    return count;
  }

  private static void require(boolean holds, Config config, String key, String remedy) {
    if (!holds) {
      throw new ConfigException.BadValue(config.getValue(key).origin(), key, remedy);
    }
  }
}
