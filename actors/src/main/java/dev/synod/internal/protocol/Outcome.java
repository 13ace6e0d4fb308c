package dev.synod.internal.protocol;

/** What came of one command or query at a replica. */
public sealed interface Outcome {
  /** About how much of the heap this holds. */
  long footprint();

  /** The reply itself, for a caller in the replica's JVM. */
  record Returned(Object reply, long footprint) implements Outcome {
    public Returned(Object reply) {
      this(reply, Footprint.of(reply));
    }
  }

  /** The machine's exception itself, for a caller in the replica's JVM. */
  record Thrown(Throwable cause, String reason, long footprint) implements Outcome {
    public Thrown(Throwable cause) {
      this(cause, Reasons.describe(cause), Footprint.ofFailure(cause));
    }
  }

  /** The outcomes that can be sent or stored. */
  sealed interface Portable extends Outcome {
    int weight();
  }

  record Serialized(Payload reply) implements Portable {
    @Override
    public int weight() {
      return reply.weight();
    }

    @Override
    public long footprint() {
      return 96L + reply.bytes().size() + reply.manifest().length();
    }
  }

  /** The call has no reply to give. */
  record Failed(Kind kind, String reason) implements Portable {
    public Failed {
      reason = Reasons.portable(reason);
    }

    /** The call ran, but its reply is lost. {@code what} goes on from "the reply". */
    public static Failed withoutReply(boolean query, String what) {
      return query
          ? new Failed(Kind.NOT_APPLIED, "The query's reply " + what)
          : new Failed(Kind.UNKNOWN, "Applied, but the reply " + what);
    }

    public static Failed tooLarge(boolean query, String type, long bytes, long limit) {
      return withoutReply(
          query,
          "cannot be sent. The %s takes %d bytes, over the limit of %d (a quarter of synod.call-memory)"
              .formatted(type, bytes, limit));
    }

    @Override
    public int weight() {
      return 3 * reason.length() + 32;
    }

    @Override
    public long footprint() {
      return 64L + reason.length();
    }
  }

  /** Which exception the caller gets. */
  enum Kind {
    MACHINE,
    NOT_APPLIED,
    UNKNOWN
  }
}
