package dev.synod.paxos;

import java.util.Optional;
import org.apache.pekko.util.ByteString;

/**
 * The book's v, for one slot: opaque commands, or the stop marker that ends a configuration.
 *
 * @param next present in a stop marker: the configuration that decides the slots above it
 * @param time when it was proposed, in microseconds since 1970, or 0. Consensus never looks at it.
 * @param opensEpoch whether it was its leader's first proposal in an epoch. Nor does it look at
 *     this.
 */
public record Value(
    ByteString commands, Optional<Configuration> next, long time, boolean opensEpoch) {
  /** Fills a slot for which nobody has a proposal. */
  public static final Value NO_OP = of(ByteString.emptyByteString());

  /** Roughly what a slot costs in memory and on the wire beside its commands. */
  private static final int OVERHEAD_BYTES = 256;

  public static Value of(ByteString commands) {
    return of(commands, 0);
  }

  public static Value of(ByteString commands, long time) {
    return new Value(commands, Optional.empty(), time, false);
  }

  public static Value stopMarker(Configuration next) {
    return new Value(ByteString.emptyByteString(), Optional.of(next), 0, false);
  }

  public Value openingEpoch() {
    return new Value(commands, next, time, true);
  }

  /** What this value counts toward any limit in bytes. */
  public int weight() {
    return commands.size() + OVERHEAD_BYTES;
  }

  @Override
  public String toString() {
    if (next.isPresent()) {
      return "stop" + next.get().voters();
    }
    return commands.isEmpty() ? "no-op" : "v#%08x".formatted(commands.hashCode());
  }
}
