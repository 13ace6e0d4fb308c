package dev.synod.internal.audit;

import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.Optional;

/** A replica's answer to an {@link AuditRecord.Order}, once that is in the log. */
public record Ruling(ProcessId sender, long request, Optional<String> refusal) implements Message {}
