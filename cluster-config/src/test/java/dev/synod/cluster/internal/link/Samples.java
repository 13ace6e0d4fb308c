package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.LoggedEpochConsensus;
import dev.synod.paxos.ProcessId;
import dev.synod.paxos.Value;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;

/** Messages of each kind of traffic. */
final class Samples {
  private Samples() {}

  static Envelope vote(long slot) {
    return new Envelope(1, "group", new EpochMessage.Accept(ProcessId.NOBODY, 1, List.of(slot)));
  }

  /** A page from the middle of a log. */
  static Envelope page(List<ByteString> values) {
    return new Envelope(
        1,
        "group",
        new LoggedEpochConsensus.Learn(
            ProcessId.NOBODY, 0, values.stream().map(Value::of).toList(), 1000));
  }

  static Envelope any(Random random) {
    return random.nextBoolean()
        ? vote(random.nextLong())
        : page(Stream.generate(() -> value(random)).limit(random.nextInt(4)).toList());
  }

  /** Of a size around that of the least attachment, or far from it, and at times in pieces. */
  private static ByteString value(Random random) {
    int size = random.nextBoolean() ? 1022 + random.nextInt(4) : random.nextInt(5000);
    int cut = random.nextBoolean() ? 0 : random.nextInt(size + 1);
    return ByteString.fromArrayUnsafe(bytes(random, cut + 3))
        .drop(3)
        .concat(ByteString.fromArrayUnsafe(bytes(random, size - cut)));
  }

  static byte[] bytes(Random random, int count) {
    var bytes = new byte[count];
    random.nextBytes(bytes);
    return bytes;
  }
}
