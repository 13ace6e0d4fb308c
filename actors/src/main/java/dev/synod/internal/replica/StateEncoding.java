package dev.synod.internal.replica;

import dev.synod.internal.digest.Digest;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** One pass over a state that yields its {@link Frames}. The state must not change meanwhile. */
interface StateEncoding {
  /** The next few bytes, or null after the last. */
  @Nullable ByteString next();

  default void skipToEnd() {
    ByteString skipped;
    do {
      skipped = next();
    } while (skipped != null);
  }

  /** After the last bytes: returns the state's digest, or throws if they do not read back equal. */
  Digest readBack();

  /** The bytes would restore another state than the one that they were made from. */
  final class Unequal extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unequal(Object state, String difference) {
      super(
          "Cannot read back a serialized %s: %s".formatted(state.getClass().getName(), difference));
    }
  }
}
