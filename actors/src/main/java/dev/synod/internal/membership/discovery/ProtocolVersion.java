package dev.synod.internal.membership.discovery;

/**
 * Which releases can run side by side. A release that adds a message, or a component that others
 * must act on, raises {@code speaks}, and relies on it only once all voters have said that they
 * speak it.
 *
 * @param speaks the version of the sender's protocol
 * @param oldest the oldest version that it still works with
 */
public record ProtocolVersion(int speaks, int oldest) {
  public static final ProtocolVersion CURRENT = new ProtocolVersion(2, 2);

  boolean worksWith(ProtocolVersion other) {
    return speaks >= other.oldest && other.speaks >= oldest;
  }
}
