package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.snapshot.PartAccess;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper;
import dev.synod.internal.snapshot.SnapshotTransfer;
import java.util.Map;

/** The part of the {@link Catalog} for machine snapshots and their transfer. */
final class SnapshotNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("taken", SnapshotKeeper.Taken.class),
              entry("parts-begun", SnapshotKeeper.PartsBegun.class),
              entry("kept", SnapshotKeeper.Kept.class),
              entry("part", PartAccess.Part.class),
              entry("snapshot", Snapshot.class)),
          Map.ofEntries(
              entry("ask-chunk", SnapshotTransfer.AskChunk.class),
              entry("chunk", SnapshotTransfer.Chunk.class)));

  private SnapshotNames() {}
}
