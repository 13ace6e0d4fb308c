package dev.synod.internal.wire;

/** Stands for any message from a release of format 1, whose protocol this one does not speak. */
public record OutdatedMessage() {}
