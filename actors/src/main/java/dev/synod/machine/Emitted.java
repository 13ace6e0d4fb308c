package dev.synod.machine;

/** An event with its place among all of its machine's. Offsets start at 1, and only grow. */
public record Emitted<E>(long offset, E event) {}
