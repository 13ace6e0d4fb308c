package dev.synod.paxos;

import dev.synod.internal.Encoded;
import java.util.List;

/** What epoch consensus stores. Each event also brings the book's epochdecision up to date. */
public sealed interface AcceptorEvent extends Encoded {
  /** Every slot up to this one is decided, as the value stored for it. */
  long decided();

  /** The promise. It is one write, and keeps what was accepted. */
  record Entered(Epoch epoch, long decided) implements AcceptorEvent {}

  /** Values accepted or learned, if any. */
  record Accepted(List<AcceptedValue> values, long decided) implements AcceptorEvent {}

  /** A durable machine snapshot covers the slots up to {@code floor}. */
  record Compacted(long floor, Configuration configuration, long decided)
      implements AcceptorEvent {}
}
