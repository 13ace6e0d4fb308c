package dev.synod.paxos;

/** Names a stubborn transmission, so that it can be stopped or superseded by another. */
public record Topic(String name, long slot) {
  public static Topic of(String name) {
    return new Topic(name, 0);
  }
}
