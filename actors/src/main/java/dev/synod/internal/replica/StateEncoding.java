package dev.synod.internal.replica;

import dev.synod.internal.digest.Aliases;
import dev.synod.internal.digest.Digest;
import dev.synod.internal.digest.ReadBack;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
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

  /** After the last bytes: throws if they do not read back equal. */
  Verified readBack();

  /** The state's digest, and what must be stored after its bytes. */
  record Verified(Digest digest, Aliases aliases) {}

  /** Compares the state with a copy that was read from its bytes. */
  static Verified verify(Object state, Object copy, boolean ownSerializer, String advice) {
    var aliases = new AtomicReference<Aliases>(Aliases.NONE);
    Optional<String> difference =
        ReadBack.stateDifference(state, copy, ownSerializer, aliases::set);
    if (difference.isPresent()) {
      throw new Unequal(state, difference.get() + advice);
    }
    return new Verified(
        Digest.of(state, ownSerializer, () -> copy), Objects.requireNonNull(aliases.get()));
  }

  /** The bytes would restore another state than the one that they were made from. */
  final class Unequal extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unequal(Object state, String difference) {
      super(
          "Cannot read back a serialized %s: %s".formatted(state.getClass().getName(), difference));
    }
  }
}
