package dev.synod.internal.membership;

/**
 * A group's id is its machine's name and a generation: how many machines the cluster had deleted
 * when it created this one. Messages and stored records carry the id, so nothing of a deleted
 * machine reaches a later one of the same name.
 *
 * <p>In generation 0 the id is the bare name, as in format 1.
 */
public final class GroupIds {
  /** No name holds it, and it sorts before all that a name may hold. */
  private static final char SEPARATOR = '\t';

  private GroupIds() {}

  public static String of(String name, long generation) {
    return generation == 0 ? name : name + SEPARATOR + generation;
  }

  public static String nameOf(String id) {
    int end = id.indexOf(SEPARATOR);
    return end < 0 ? id : id.substring(0, end);
  }

  public static long generationOf(String id) {
    int end = id.indexOf(SEPARATOR);
    return end < 0 ? 0 : Long.parseLong(id.substring(end + 1));
  }
}
