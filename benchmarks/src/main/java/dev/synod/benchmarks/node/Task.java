package dev.synod.benchmarks.node;

import dev.synod.app.local.JvmTask;

/** Work that the harness sends to a member's JVM. */
public interface Task<R> extends JvmTask<Host, R> {}
