package dev.synod.internal.events;

import dev.synod.internal.protocol.Payload;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The latest events of one machine, without a gap. One thread writes it, and any may read. */
public final class EventBuffer {
  /** It has the events above {@code after}, up to {@code last}. */
  record Range(long after, long last) {}

  private final EventMemory memory;
  private final long limit;
  private final Runnable changed;

  /** By their last offset. */
  private final NavigableMap<Long, Block> blocks = new TreeMap<>();

  private long bytes;
  private long last;
  private boolean visible;
  private long visibleThrough;
  private boolean released;

  /** {@code changed} is told when readers would find something new. */
  public EventBuffer(EventMemory memory, long limit, Runnable changed) {
    this.memory = memory;
    this.limit = limit;
    this.changed = changed;
  }

  /** A block that does not follow the last takes the place of all. */
  void append(Block block) {
    synchronized (memory) {
      if (block.after() != last) {
        reset(block.after());
      }
      last = block.last();
      if (!released) {
        trimTo(Math.max(0, limit - block.heapBytes()));
        if (block.heapBytes() <= limit) {
          blocks.put(last, block);
          resize(block.heapBytes());
        }
      }
    }
  }

  /** Drops all events, and shows nothing until it is told to. */
  void reset(long offset) {
    synchronized (memory) {
      trimTo(0);
      last = offset;
      visible = false;
    }
  }

  /** Lets readers have all that was appended so far, or else nothing. */
  void show(boolean shown) {
    synchronized (memory) {
      visible = shown && !released;
      visibleThrough = last;
    }
    changed.run();
  }

  /** Gives its memory back for good. */
  void release() {
    synchronized (memory) {
      released = true;
      reset(last);
    }
  }

  long last() {
    synchronized (memory) {
      return last;
    }
  }

  /** What readers may have, or null if they must look elsewhere. */
  @Nullable Range range() {
    synchronized (memory) {
      long after = blocks.isEmpty() ? last : blocks.firstEntry().getValue().after();
      return visible ? new Range(Math.min(after, last), visibleThrough) : null;
    }
  }

  /** Some of the events that follow the offset, or none if it cannot show the very next. */
  List<Payload> read(long after, int maxBytes) {
    var found = new ArrayList<Block>();
    synchronized (memory) {
      long room = maxBytes;
      for (Block block : blocks.tailMap(after, false).values()) {
        boolean gap = found.isEmpty() && block.after() > after;
        if (!visible || gap || block.last() > visibleThrough || room <= 0) {
          break;
        }
        room -= found.isEmpty() ? 0 : block.bytes().size();
        found.add(block);
      }
    }
    return Block.read(found, after, maxBytes);
  }

  List<Block> blocks() {
    synchronized (memory) {
      return List.copyOf(blocks.values());
    }
  }

  /** The caller holds the lock. */
  long bytes() {
    return bytes;
  }

  /** The caller holds the lock. */
  void trimTo(long most) {
    while (bytes > most) {
      resize(-blocks.pollFirstEntry().getValue().heapBytes());
    }
  }

  private void resize(long change) {
    bytes += change;
    memory.resized(this, change);
  }
}
