package dev.synod.internal.log;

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
public record Snapshot(long slot, Configuration configuration, Payload image) implements Encoded {
  /** Stands for the empty state, before the first slot. */
  public static Snapshot initial(Configuration configuration) {
    return new Snapshot(0, configuration, new Payload(0, "", ByteString.emptyByteString()));
  }

  ByteString bytes() {
    return image.bytes();
  }

  Snapshot withBytes(ByteString bytes) {
    return new Snapshot(
        slot, configuration, new Payload(image.serializer(), image.manifest(), bytes));
  }
}
