package dev.synod.app.local;

import java.io.Serializable;

/**
 * Code that runs in a {@link Jvm}, usually a lambda. What it captures and what it returns cross a
 * private pipe by Java serialization, so it must not capture {@code this}.
 *
 * @param <H> what that JVM hosts
 */
@FunctionalInterface
public interface JvmTask<H, T> extends Serializable {
  T run(H hosted) throws Exception;
}
