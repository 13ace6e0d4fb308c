package dev.synod.paxos;

/** A message of the three algorithms, which only a process that votes may send or act on. */
public interface Vote extends Message {}
