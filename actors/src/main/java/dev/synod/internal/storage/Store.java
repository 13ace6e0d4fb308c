package dev.synod.internal.storage;

/**
 * One actor's place in stable storage.
 *
 * @param dispatcher where the actors that look after it run
 */
public record Store(
    String persistenceId, Plugins plugins, String dispatcher, StorageMonitor monitor) {
  /** Another place in the same storage. No group's name holds a tab, so it is nobody else's. */
  public Store sibling(String suffix) {
    return new Store(persistenceId + "\t" + suffix, plugins, dispatcher, monitor);
  }
}
