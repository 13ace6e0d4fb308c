package dev.synod.internal.replica;

import dev.synod.internal.audit.Ruling;
import dev.synod.internal.storage.Store;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * What the audit of a user's machine needs of its node.
 *
 * @param rulings sends a ruling to an operator's address
 * @param evidence where the state of a replica that differs is kept
 * @param condition is told whenever the replica's condition changes
 */
public record AuditHost(
    BiConsumer<String, Ruling> rulings, Store evidence, Consumer<Condition> condition) {}
