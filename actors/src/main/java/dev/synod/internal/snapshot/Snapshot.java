package dev.synod.internal.snapshot;

import dev.synod.internal.Encoded;
import dev.synod.internal.protocol.Payload;
import dev.synod.paxos.Configuration;
import org.apache.pekko.util.ByteString;

/**
 * A machine's state after a slot. The log never looks inside, so a voter without the machine can
 * keep and serve it.
 *
 * @param configuration the voters of the next slot
 */
public record Snapshot(long slot, Configuration configuration, Payload image)
    implements Encoded, SnapshotKeeper.Input {
  /** Stands for the empty state, before the first slot. */
  public static Snapshot initial(Configuration configuration) {
    return new Snapshot(0, configuration, new Payload(0, "", ByteString.emptyByteString()));
  }

  /** What the state takes in storage. */
  public long size() {
    return bytes().size();
  }

  ByteString bytes() {
    return image.bytes();
  }

  public Snapshot withBytes(ByteString bytes) {
    return new Snapshot(
        slot, configuration, new Payload(image.serializer(), image.manifest(), bytes));
  }
}
