package dev.synod.consensus;

import dev.synod.core.Message;

/** A message of the three algorithms, which only a process that votes may send or act on. */
public interface Vote extends Message {}
