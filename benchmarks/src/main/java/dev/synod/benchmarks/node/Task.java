package dev.synod.benchmarks.node;

import java.io.Serializable;

/** Work that the harness sends to a node's JVM. What it captures and returns is serialized. */
public interface Task<R> extends Serializable {
  R run(Host host) throws Exception;
}
