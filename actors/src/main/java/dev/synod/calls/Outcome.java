package dev.synod.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

/** What came of one command or query at a replica. */
public sealed interface Outcome {
  /** The reply itself, for a caller in the replica's JVM. */
  record Returned(Object reply) implements Outcome {}

  /** The machine's exception itself, for a caller in the replica's JVM. */
  record Thrown(Throwable cause) implements Outcome {}

  /** The outcomes that can be sent or stored. */
  sealed interface Portable extends Outcome {
    int weight();
  }

  record Serialized(Payload reply) implements Portable {
    @Override
    public int weight() {
      return reply.weight();
    }
  }

  /** The call has no reply to give. */
  record Failed(Kind kind, String reason) implements Portable {
    private static final int MAX_REASON = 1000;

    public Failed {
      reason = reason.length() > MAX_REASON ? reason.substring(0, MAX_REASON) : reason;
      // Half of a surrogate pair, which the cut may leave, could be neither sent nor snapshotted.
      reason = new String(reason.getBytes(UTF_8), UTF_8);
    }

    @Override
    public int weight() {
      return 3 * reason.length() + 32;
    }
  }

  /** Which exception the caller gets. */
  enum Kind {
    MACHINE,
    NOT_APPLIED,
    UNKNOWN
  }
}
