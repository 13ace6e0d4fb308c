package dev.synod.internal.log;

import dev.synod.internal.protocol.Batch;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;

/** Passes a batch to the leader, once. Its caller is the one who insists. */
public record Forward(ProcessId sender, Batch batch) implements OrderedLog.Input, Message {}
