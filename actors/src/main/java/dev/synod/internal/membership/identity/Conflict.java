package dev.synod.internal.membership.identity;

/**
 * A second history that a voter has found out about, and for which it serves nothing.
 *
 * @param fork whether that history is within its own cluster, rather than another cluster's
 * @param description with the remedy
 */
public record Conflict(boolean fork, String description) {}
