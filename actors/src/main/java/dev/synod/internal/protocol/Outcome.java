package dev.synod.internal.protocol;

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
    public Failed {
      reason = Reasons.portable(reason);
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
