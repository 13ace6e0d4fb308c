package dev.synod.internal.storage;

/**
 * One actor's place in stable storage.
 *
 * @param dispatcher where the actors that look after it run
 */
public record Store(
    String persistenceId, Plugins plugins, String dispatcher, StorageMonitor monitor) {}
