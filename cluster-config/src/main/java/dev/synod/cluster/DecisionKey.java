package dev.synod.cluster;

import java.util.Objects;

/**
 * Names one decision. The name alone identifies it, so every node must use the same type with it.
 *
 * @param <T> the value, which needs a Pekko serializer
 */
public record DecisionKey<T>(Class<T> type, String name) {
  /** Refuses a missing type or name. */
  public DecisionKey {
    Objects.requireNonNull(type, "type");
    Objects.requireNonNull(name, "name");
  }

  /** The key of the decision called {@code name}, whose value is a {@code type}. */
  public static <T> DecisionKey<T> create(Class<T> type, String name) {
    return new DecisionKey<>(type, name);
  }
}
