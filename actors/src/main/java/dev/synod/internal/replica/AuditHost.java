package dev.synod.internal.replica;

import dev.synod.internal.audit.Ruling;
import dev.synod.internal.storage.Store;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * What the audit of a user's machine needs of its node.
 *
 * @param rulings sends a ruling to an operator's address
 * @param evidence where the state of a replica that differs is kept
 * @param lastSlotAtStart no earlier run of this voter has applied a slot above this one
 * @param condition is told whenever the replica's condition changes
 */
public record AuditHost(
    BiConsumer<String, Ruling> rulings,
    Store evidence,
    LongSupplier lastSlotAtStart,
    Consumer<Condition> condition) {}
