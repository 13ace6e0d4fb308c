package dev.synod.internal.wire;

import dev.synod.internal.Encoded;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The names under which types are written. A name never changes. A record is written as the array
 * of its components, so it may gain components at its end, and never lose or reorder any.
 */
final class Catalog {
  /**
   * The names of one area.
   *
   * @param manifests for what Pekko is handed to store or send
   * @param tags for the kinds of message and of outcome
   */
  record Part(Map<String, Class<? extends Encoded>> manifests, Map<String, Class<?>> tags) {}

  private static final List<Part> PARTS =
      List.of(
          AuditNames.ALL,
          BackupNames.ALL,
          BuiltInNames.ALL,
          CallNames.ALL,
          ConsensusNames.ALL,
          EventNames.ALL,
          LinkNames.ALL,
          LeaseNames.ALL,
          NodeNames.ALL,
          SnapshotNames.ALL);

  static final Map<String, Class<? extends Encoded>> MANIFESTS = merge(Part::manifests);
  static final Map<String, Class<?>> TAGS = merge(Part::tags);

  private Catalog() {}

  /** Throws if a name is used twice. */
  private static <T> Map<String, T> merge(Function<Part, Map<String, T>> names) {
    return PARTS.stream()
        .flatMap(part -> names.apply(part).entrySet().stream())
        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
