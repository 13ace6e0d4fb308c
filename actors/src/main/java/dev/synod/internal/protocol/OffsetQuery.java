package dev.synod.internal.protocol;

import dev.synod.internal.Encoded;
import java.util.Optional;

/** Asks for the offset of a machine's last event, and for the reply to a query at that point. */
public record OffsetQuery(Optional<Payload> query) implements Encoded {
  public record Reply(long offset, Optional<Payload> reply) implements Encoded {}
}
