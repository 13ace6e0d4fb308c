package dev.synod.internal.audit;

import dev.synod.internal.digest.Digest;

/**
 * What one replica has come to at a check.
 *
 * @param method the {@link Digest#METHOD} that made the digest, negated if the machine chose what
 *     to digest
 * @param version that of the machine's code, which may be ahead of the version in force
 * @param thrown a hash of which commands have thrown since the check before
 */
public record Finding(int method, int version, Digest digest, long thrown) {
  /** Another version of the code may have renamed fields and classes, so only values count then. */
  public boolean matches(Finding other) {
    boolean sameState =
        version == other.version
            ? digest.exact() == other.digest.exact()
            : digest.content() == other.digest.content();
    boolean comparable = method == other.method && (method > 0 || version == other.version);
    return thrown == other.thrown && (sameState || !comparable);
  }
}
