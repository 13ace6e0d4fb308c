package dev.synod.internal.builtin.singleton;

import java.util.Optional;
import java.util.function.LongFunction;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Props;

/**
 * How this node would run a singleton.
 *
 * @param behavior takes the fencing token
 * @param stopMessage asks it to stop when its node leaves
 */
public record Candidacy<M>(
    LongFunction<Behavior<M>> behavior, Optional<M> stopMessage, Props props) {}
