package dev.synod.paxos;

/** The book's (valts, val), for one slot. */
public record AcceptedValue(long slot, long valts, Value val) {}
