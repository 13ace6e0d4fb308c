package dev.synod.internal.replica;

import dev.synod.machine.StateMachine;
import java.util.function.Consumer;

/**
 * A machine that this node runs.
 *
 * @param observer sees the state once the node's own log is replayed, and after each change. It
 *     runs on the replica's thread.
 */
public record HostedMachine<S, C, R>(StateMachine<S, C, R> machine, Consumer<S> observer) {}
