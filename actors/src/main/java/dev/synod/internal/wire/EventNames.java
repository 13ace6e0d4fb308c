package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.events.Block;
import dev.synod.internal.events.EventMessage;
import dev.synod.internal.protocol.OffsetQuery;
import dev.synod.internal.timers.Timers;
import dev.synod.internal.timers.TimersDue;
import java.util.Map;

/** The part of the {@link Catalog} for events and timers. */
final class EventNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("events", Block.class),
              entry("timers", Timers.Part.class),
              entry("timers-due", TimersDue.class),
              entry("offset-query", OffsetQuery.class),
              entry("offset-reply", OffsetQuery.Reply.class)),
          Map.ofEntries(
              entry("subscribe", EventMessage.Subscribe.class),
              entry("events", EventMessage.Piece.class),
              entry("subscribed", EventMessage.Subscribed.class),
              entry("events-dropped", EventMessage.Dropped.class),
              entry("events-refused", EventMessage.Refused.class)));

  private EventNames() {}
}
