package dev.synod.consensus;

import dev.synod.core.Value;

/** The book's (valts, val), for one slot. */
public record Entry(long slot, long valts, Value val) {}
