package dev.synod.roster;

/** The latest {@link Hello} from a process, and when it came. */
public record Contact(Hello hello, long heardAt) {
  boolean heardSince(long time) {
    return heardAt - time >= 0;
  }
}
