package dev.synod.internal.membership.discovery;

import dev.synod.paxos.ProcessId;
import java.util.List;

/** An operator's word that these voters are lost for good, and that the rest are to go on. */
public record Attestation(long lineage, List<ProcessId> lost) {}
