package dev.synod.paxos;

import dev.synod.internal.Tuning;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * What an epoch consensus instance is given.
 *
 * @param decisionDelay how long the record of a decision may wait for a write to ride along with
 * @param peers the processes to compare progress with: the voters, and those about to become one
 */
public record Wiring(
    ProcessId self,
    Tuning tuning,
    Duration decisionDelay,
    Supplier<List<ProcessId>> peers,
    Links links,
    ActorRef<LoggedLeaderDrivenConsensus.Input> consensus,
    ActorRef<Notice> notices) {}
