package dev.synod.internal.events;

import dev.synod.internal.protocol.Payload;
import java.util.ArrayList;
import java.util.List;

/** Numbers the events of one replica, and packs them into its buffer. It runs on that thread. */
public final class EventWriter {
  private static final long HIDDEN = -1;

  private final EventBuffer buffer;
  private final List<Payload> unpacked = new ArrayList<>();
  private long unpackedBytes;
  private long last;
  private long shown = HIDDEN;

  public EventWriter(EventBuffer buffer) {
    this.buffer = buffer;
  }

  public long lastOffset() {
    return last;
  }

  public void add(Payload event) {
    unpacked.add(event);
    unpackedBytes += event.weight();
    last++;
    if (unpackedBytes >= Block.FULL_BYTES) {
      pack();
    }
  }

  /** Follows each slot. Readers get events only from a replica that may also answer callers. */
  public void publish(boolean serving) {
    pack();
    long showing = serving ? last : HIDDEN;
    if (showing != shown) {
      shown = showing;
      buffer.show(serving);
    }
  }

  /** What is retained, for a snapshot. Later changes leave it as it is. */
  public List<Block> blocks() {
    pack();
    return Block.join(buffer.blocks());
  }

  /** Starts over at a snapshot, whose blocks follow. */
  public void restore(long offset) {
    unpacked.clear();
    unpackedBytes = 0;
    last = offset;
    shown = HIDDEN;
    buffer.reset(offset);
  }

  public void restore(Block block) {
    buffer.append(block);
  }

  /** If the offset has jumped beyond the blocks, no reader may cross from them to what follows. */
  public void restored() {
    if (buffer.last() != last) {
      buffer.reset(last);
    }
  }

  public void close() {
    buffer.release();
    buffer.show(false);
  }

  private void pack() {
    if (!unpacked.isEmpty()) {
      buffer.append(Block.of(last - unpacked.size(), unpacked));
      unpacked.clear();
      unpackedBytes = 0;
    }
  }
}
