package dev.synod.cluster.internal.failover;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.builtin.lease.Leases;
import java.net.URLDecoder;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.pekko.actor.ActorPath;
import org.apache.pekko.actor.ActorPaths;
import org.apache.pekko.actor.RootActorPath;

/** Who a lease is for, as the names that Pekko gives its own leases tell. */
public enum LeaseUser {
  /** After a loss its manager releases at once, and asks again when the singleton has stopped. */
  SINGLETON,

  /** It releases when it has stopped, which is after all its entities have. */
  SHARD,

  /** It has stopped when its lost callback returns. */
  OTHER;

  private static final String SINGLETON_INFIX = "-singleton-";
  private static final String SHARD_INFIX = "-shard-";

  /** A shard is at /system/GUARDIAN/TYPE/SHARD. */
  private static final int SHARD_DEPTH = 4;

  public static LeaseUser of(String lease, ActorPath root) {
    String system = root.address().system();
    if (lease.startsWith(system + SINGLETON_INFIX + root)) {
      return SINGLETON;
    }
    return lease.startsWith(system + SHARD_INFIX) ? SHARD : OTHER;
  }

  /** The manager that a {@link #SINGLETON}'s lease is named after. */
  public static ActorPath managerOf(String lease, ActorPath root) {
    return ActorPaths.fromString(
        lease.substring(root.address().system().length() + SINGLETON_INFIX.length()));
  }

  /** The token of the nearest singleton manager or shard above this actor whose lease is held. */
  public static OptionalLong tokenAbove(ActorPath actor, Leases leases) {
    return Stream.iterate(actor, path -> !(path instanceof RootActorPath), ActorPath::parent)
        .flatMap(LeaseUser::possibleLeases)
        .flatMapToLong(lease -> leases.fencingToken(lease).stream())
        .findFirst();
  }

  private static Stream<String> possibleLeases(ActorPath path) {
    String system = path.address().system();
    String ofSingleton = system + SINGLETON_INFIX + path;
    if (path.elements().size() != SHARD_DEPTH || !path.elements().head().equals("system")) {
      return Stream.of(ofSingleton);
    }
    String type = URLDecoder.decode(path.parent().name(), UTF_8);
    return Stream.of(
        ofSingleton, system + SHARD_INFIX + type + "-" + URLDecoder.decode(path.name(), UTF_8));
  }
}
