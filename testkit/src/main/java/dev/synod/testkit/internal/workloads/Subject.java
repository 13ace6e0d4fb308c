package dev.synod.testkit.internal.workloads;

import dev.synod.machine.StateMachine;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** A machine to simulate, with the source of its commands and of its queries, if it has any. */
public record Subject<S, C, R>(
    Supplier<StateMachine<S, C, R>> machine,
    Function<RandomGenerator, C> commands,
    Optional<Function<RandomGenerator, C>> queries) {}
