package dev.synod.internal.events;

import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

/** This node's readers that wait for a page, by the offset that they have come to. */
final class Readers {
  /** Readers that keep up ask for the same pages within moments, so the latest few are kept. */
  private static final int RECENT_PAGES = 16;

  private static final int RECENT_BYTES = 4 * Block.FULL_BYTES;

  private final Codec codec;

  /** The longest wait first. */
  private final Map<Long, Set<EventReader>> waiting = new LinkedHashMap<>();

  private final Map<Long, Page> recent = new LinkedHashMap<>();
  private long recentBytes;

  Readers(Codec codec) {
    this.codec = codec;
  }

  /** Returns whether a page must be found for it, which is not so if others wait for the same. */
  boolean add(EventReader reader, long after) {
    Page known = recent.get(after);
    if (known != null) {
      reader.listener.page(known);
      return false;
    }
    Set<EventReader> together = waiting.computeIfAbsent(after, unused -> new LinkedHashSet<>());
    return together.add(reader) && together.size() == 1;
  }

  void remove(EventReader reader, long after) {
    Set<EventReader> together = waiting.get(after);
    if (together != null && together.remove(reader) && together.isEmpty()) {
      waiting.remove(after);
    }
  }

  List<Long> offsets() {
    return List.copyOf(waiting.keySet());
  }

  void give(long after, List<Payload> events) {
    var page = new Page(after, events, codec);
    take(after).forEach(reader -> reader.listener.page(page));
    recent.put(after, page);
    recentBytes += page.bytes();
    var oldest = recent.values().iterator();
    while (recent.size() > RECENT_PAGES || recentBytes > RECENT_BYTES) {
      recentBytes -= oldest.next().bytes();
      oldest.remove();
    }
  }

  void fail(long after, Supplier<RuntimeException> cause) {
    take(after).forEach(reader -> reader.fail(cause.get()));
  }

  void forgetPages() {
    recent.clear();
    recentBytes = 0;
  }

  private Set<EventReader> take(long after) {
    return Objects.requireNonNullElse(waiting.remove(after), Set.of());
  }
}
