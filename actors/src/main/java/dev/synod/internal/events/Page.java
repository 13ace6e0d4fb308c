package dev.synod.internal.events;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Consecutive events, as readers get them. Those that share a page deserialize each event once. */
public final class Page {
  private final long after;
  private final List<Payload> events;
  private final Codec codec;
  private final AtomicReferenceArray<@Nullable Object> decoded;

  Page(long after, List<Payload> events, Codec codec) {
    this.after = after;
    this.events = events;
    this.codec = codec;
    decoded = new AtomicReferenceArray<>(events.size());
  }

  public long after() {
    return after;
  }

  public long last() {
    return after + events.size();
  }

  /**
   * It runs the user's serializer on the reader's thread, and may throw a {@link Codec.Failure}.
   */
  public Object event(long offset) {
    int index = (int) (offset - after - 1);
    Object event = decoded.get(index);
    if (event == null) {
      event = codec.decode(events.get(index));
      if (!event.getClass().isArray()) {
        decoded.set(index, event);
      }
    }
    return event;
  }

  long bytes() {
    return events.stream().mapToLong(Payload::weight).sum();
  }
}
