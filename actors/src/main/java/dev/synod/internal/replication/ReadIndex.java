package dev.synod.internal.replication;

import dev.synod.internal.protocol.Batch;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;

/** The leader's answer to {@link ReadIndexMessage.AskReadIndex}: the slot that they must see. */
public record ReadIndex(ProcessId sender, Batch.Id queries, long slot) implements Message {}
