package dev.synod.machine;

/** A query's reply, from the state that the events up to {@code offset}, and no later, describe. */
public record AtOffset<R>(R reply, long offset) {}
