package dev.synod.internal.digest;

import java.util.Optional;
import java.util.function.Consumer;

/**
 * Compares a value with the copy that was read from its bytes. A difference is a sentence that says
 * where it is, followed by one that says what to do.
 */
public final class ReadBack {
  private ReadBack() {}

  /**
   * Finds what would make a replica that is restored from the copy act otherwise than one that
   * holds the original. If there is nothing, the two have the same {@link Digest#of(Object)
   * digest}. It may change the copy, so that it shares what the original does.
   */
  public static Optional<String> difference(Object original, Object copy) {
    return Comparison.ofStates(original, copy, fields -> false, aliases -> {});
  }

  /**
   * As {@link #difference}, but a class that is written by code of its own may settle the matter
   * with its {@code equals}. It goes with the digest that takes the same flag.
   *
   * @param ownSerializer whether the user's code writes the whole state
   * @param aliases is given what must be stored beside the bytes, if anything must
   */
  public static Optional<String> stateDifference(
      Object original, Object copy, boolean ownSerializer, Consumer<Aliases> aliases) {
    return Comparison.ofStates(
        original, copy, fields -> fields.judgesItself(ownSerializer), aliases);
  }

  /**
   * Finds lost or changed data. Every replica applies the copy of a command, so it does no harm if
   * a sorted map comes back unsorted, or a set as a list.
   */
  public static Optional<String> commandDifference(Object original, Object copy) {
    return original.equals(copy) ? Optional.empty() : Comparison.ofCommands(original, copy);
  }
}
