package dev.synod.app.local;

import java.io.Serializable;
import org.apache.pekko.actor.typed.ActorSystem;

/**
 * Code that runs in a node's JVM, usually a lambda. What it captures and what it returns cross a
 * private pipe by Java serialization, so it must not capture {@code this}.
 */
@FunctionalInterface
public interface Task<T> extends Serializable {
  T run(ActorSystem<Void> system) throws Exception;
}
