package dev.synod.internal.replica;

import dev.synod.internal.Encoded;

/** A voter is short of memory, so all replicas keep only this many of the latest sessions. */
public record ForgetSessions(int kept) implements Encoded {}
