package dev.synod.paxos;

/** Names a stubborn transmission, so that it can be stopped or superseded by another. */
public record Topic(String name, long slot) {
  private static final String WRITE = "WRITE";

  public static Topic of(String name) {
    return new Topic(name, 0);
  }

  public static Topic write(long slot) {
    return new Topic(WRITE, slot);
  }

  public boolean isWrite() {
    return name.equals(WRITE);
  }
}
