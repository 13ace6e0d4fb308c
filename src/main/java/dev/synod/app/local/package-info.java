/**
 * Real JVMs on loopback. {@link dev.synod.app.local.Jvm} starts one and runs tasks in it, whatever
 * it hosts, and the benchmarks use it too. {@link dev.synod.app.local.LocalCluster} makes Synod
 * nodes of them, for the demo and the tests.
 */
@NullMarked
package dev.synod.app.local;

import org.jspecify.annotations.NullMarked;
