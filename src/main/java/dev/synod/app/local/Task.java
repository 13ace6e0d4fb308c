package dev.synod.app.local;

import org.apache.pekko.actor.typed.ActorSystem;

/** Code that runs in the JVM of a {@link LocalNode}. */
@FunctionalInterface
public interface Task<T> extends JvmTask<ActorSystem<Void>, T> {}
