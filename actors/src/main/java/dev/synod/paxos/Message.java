package dev.synod.paxos;

/** An event that travels from one process to another. */
public interface Message {
  ProcessId sender();
}
