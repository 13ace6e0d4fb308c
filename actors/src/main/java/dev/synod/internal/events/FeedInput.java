package dev.synod.internal.events;

import java.util.OptionalLong;

/** What a {@link Feed} is told. */
sealed interface FeedInput
    permits EventMessage,
        FeedInput.Want,
        FeedInput.Left,
        FeedInput.Changed,
        FeedInput.Tick,
        FeedInput.Measured,
        FeedInput.Close {
  /** The reader has had all events up to that offset, and is ready for a page. */
  record Want(EventReader reader, long after) implements FeedInput {}

  record Left(EventReader reader, long after) implements FeedInput {}

  /** This node's replica has news, or another voter leads. */
  record Changed() implements FeedInput {}

  record Tick() implements FeedInput {}

  /** The machine's last offset, as a query found it. It is absent if the query failed. */
  record Measured(OptionalLong last) implements FeedInput {}

  record Close() implements FeedInput {}
}
