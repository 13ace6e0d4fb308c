package dev.synod.internal.replica;

import dev.synod.internal.Encoded;
import dev.synod.internal.events.Block;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.events.EventWriter;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.replica.MachineImage.EffectsImage;
import dev.synod.internal.timers.AgreedTime;
import dev.synod.internal.timers.Timers;
import java.util.ArrayList;
import java.util.List;

/** What a machine has beside its state, and all replicas agree on: time, events and timers. */
final class Effects {
  private static final long MIX = 0x9E3779B97F4A7C15L;
  private static final long LEAST_JUMP = 1L << 44;
  private static final long OFFSETS_PER_MICROSECOND = 4;

  /** The image, and the records that follow it in the snapshot. Later commands change neither. */
  record Captured(EffectsImage image, List<Encoded> parts) {}

  private final EventWriter events;
  private AgreedTime time = AgreedTime.NONE;
  private Timers timers = new Timers(0);

  /** Of the events and timers' commands since the last check. */
  private long hash;

  private int partsAwaited;

  /** Whether the state is from a backup, and no slot of the new cluster has had a time yet. */
  private boolean jumpDue;

  Effects(EventBuffer buffer) {
    events = new EventWriter(buffer);
  }

  AgreedTime time() {
    return time;
  }

  Timers timers() {
    return timers;
  }

  EventWriter events() {
    return events;
  }

  long lastOffset() {
    return events.lastOffset();
  }

  void advance(long stamp) {
    time = time.after(stamp);
    if (jumpDue && stamp > 0) {
      jumpDue = false;
      events.restore(Math.max(lastOffset() + LEAST_JUMP, time.now() * OFFSETS_PER_MICROSECOND));
    }
  }

  /**
   * The offset is to jump past all that the old cluster has used since the backup. It follows the
   * clock, so that it also passes those of an earlier restore of the same file.
   */
  void restoredFromBackup() {
    jumpDue = true;
  }

  void emit(Payload event, long digest) {
    events.add(event);
    note(digest);
  }

  void schedule(String key, long due, Payload command, long digest) {
    timers.schedule(key, due, command);
    note(digest);
  }

  private void note(long digest) {
    hash = Long.rotateLeft((hash + digest + 1) * MIX, 31);
  }

  /**
   * What the audit adds to the state's digest. It is 0 for a machine that has had no event or
   * timer. Which events are still retained is no part of it, since that depends on each node's
   * memory.
   */
  long digest() {
    return ((hash * MIX + timers.hash()) * MIX + timers.scheduled()) * MIX + lastOffset();
  }

  /** The hash depends on the method of digesting, which a later release may change. */
  void checked() {
    hash = 0;
  }

  Captured capture() {
    var parts = new ArrayList<Encoded>(timers.parts());
    parts.addAll(events.blocks());
    return new Captured(
        new EffectsImage(time, lastOffset(), timers.scheduled(), hash, parts.size(), jumpDue),
        parts);
  }

  void restore(EffectsImage image) {
    time = image.time();
    timers = new Timers(image.timersScheduled());
    hash = image.hash();
    jumpDue = image.jumpDue();
    partsAwaited = image.parts();
    events.restore(image.lastOffset());
  }

  boolean awaitsPart() {
    return partsAwaited > 0;
  }

  void restorePart(Object part) {
    if (part instanceof Block block) {
      events.restore(block);
    } else {
      timers.restore((Timers.Part) part);
    }
    if (--partsAwaited == 0) {
      events.restored();
    }
  }
}
