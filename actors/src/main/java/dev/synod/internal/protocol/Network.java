package dev.synod.internal.protocol;

/** The fair-loss link between nodes: it may lose, repeat, delay and reorder, and never blocks. */
@FunctionalInterface
public interface Network {
  void send(String address, Envelope envelope);
}
