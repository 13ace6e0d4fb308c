package dev.synod.internal.protocol;

import dev.synod.internal.Encoded;

/**
 * A caller has a batch's replies before {@code index}, and is ready for more.
 *
 * @param edition that of the pieces which it has of the next reply
 * @param offset how many bytes those hold
 */
public record Fetch(Batch.Id batch, int index, long edition, int offset) implements Encoded {
  /** The caller needs nothing more of this batch. */
  public static Fetch nothing(Batch.Id batch) {
    return new Fetch(batch, Integer.MAX_VALUE, 0, 0);
  }
}
