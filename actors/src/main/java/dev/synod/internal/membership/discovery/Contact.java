package dev.synod.internal.membership.discovery;

import java.util.OptionalLong;

/**
 * The latest {@link Hello} from a process, and when it came.
 *
 * @param answeredAsOf when this node sent the latest Hello that the process has answered
 */
public record Contact(Hello hello, long heardAt, OptionalLong answeredAsOf) {
  /** Unlike being heard, this shows that it ran: a Hello may arrive long after its sender died. */
  public boolean answeredSince(long time) {
    return answeredAsOf.isPresent() && answeredAsOf.getAsLong() - time >= 0;
  }
}
