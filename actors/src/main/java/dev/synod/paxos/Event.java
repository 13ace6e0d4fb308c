package dev.synod.paxos;

/** Anything that passes between the layers of one group: a request, an indication or a message. */
public interface Event {}
