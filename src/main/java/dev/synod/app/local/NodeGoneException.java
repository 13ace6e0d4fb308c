package dev.synod.app.local;

import java.nio.file.Path;

/** The node's JVM ended before it answered. The task may or may not have run. */
public final class NodeGoneException extends RuntimeException {
  private static final long serialVersionUID = 1;

  NodeGoneException(Path log) {
    super("The node is not running. Its log is " + log);
  }
}
