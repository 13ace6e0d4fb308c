package dev.synod.internal;

/** Marks the types that Synod's own serializer writes to the wire or to storage. */
public interface Encoded {}
