package dev.synod.cluster.internal.config;

import com.typesafe.config.Config;
import dev.synod.internal.Tuning;
import java.util.List;

/** What Synod needs of the host's Artery. */
public final class ArterySettings {
  /** The system actor that receives all of a node's messages. */
  public static final String RECEIVER = "synod-link";

  private static final String FRAME_SIZE = "pekko.remote.artery.advanced.maximum-frame-size";
  private static final int FRAME_OVERHEAD_BYTES = 8 * 1024;

  private ArterySettings() {}

  /** Refuses the settings under which Artery would drop Synod's messages. */
  static void check(Config config, Tuning tuning) {
    if (!config.getBoolean("pekko.remote.artery.enabled")) {
      throw SynodSettings.bad("pekko.remote.artery.enabled", "Synod needs Artery. Set it to on.");
    }
    if (tuning.maxBatchBytes() > payloadBytes(config)) {
      throw SynodSettings.bad(
          "synod.max-batch-size",
          "%d bytes do not fit Artery's frame. Lower it to %d, or raise %s on all nodes."
              .formatted(tuning.maxBatchBytes(), payloadBytes(config), FRAME_SIZE));
    }
    String trusted = "pekko.remote.artery.trusted-selection-paths";
    List<String> needed = List.of("/system/" + RECEIVER);
    if (config.getBoolean("pekko.remote.artery.untrusted-mode")
        && !config.getStringList(trusted).containsAll(needed)) {
      throw SynodSettings.bad(trusted, "Untrusted mode is on. Add " + needed + ".");
    }
  }

  /** The most that one message may carry. */
  private static long payloadBytes(Config config) {
    return config.getBytes(FRAME_SIZE) - FRAME_OVERHEAD_BYTES;
  }
}
