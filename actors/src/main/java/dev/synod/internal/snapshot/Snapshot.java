package dev.synod.internal.snapshot;

import dev.synod.internal.Encoded;
import dev.synod.internal.digest.Digest;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.replication.RunningHash;
import dev.synod.paxos.Configuration;
import java.util.Optional;
import org.apache.pekko.util.ByteString;

/**
 * The header of a machine's state after a slot. Only a replica looks inside the bytes, so a voter
 * without the machine can keep and serve them.
 *
 * @param configuration the voters of the next slot
 * @param image holds the bytes, unless they are in parts. Only format 1 names their serializer.
 * @param summary absent in format 1
 * @param parts where this node keeps the bytes, if they are too many for the header
 * @param history the log's, up to the slot. It is absent in format 1.
 */
public record Snapshot(
    long slot,
    Configuration configuration,
    Payload image,
    Optional<Summary> summary,
    Optional<Parts> parts,
    Optional<RunningHash> history)
    implements Encoded, SnapshotKeeper.Input {
  /** It goes before the manifest of a seed's image, which every copy of a header keeps. */
  private static final String SEED = "seed:";

  private static final Payload NO_IMAGE = new Payload(0, "", ByteString.emptyByteString());

  /**
   * What the replica that took the snapshot says of it.
   *
   * @param version the machine's
   * @param method how the digest was made
   * @param digest the state's
   * @param streamed whether the state is in the pieces of a streaming machine
   * @param checksum CRC-32C of the bytes, which also tells two snapshots of one slot apart
   */
  public record Summary(int version, int method, Digest digest, boolean streamed, int checksum) {}

  /**
   * Every part but the last holds {@code partBytes}.
   *
   * @param set tells these parts from those of the node's other snapshots
   */
  public record Parts(long set, int partBytes, long size) {}

  /** A snapshot as format 1 has it. */
  public Snapshot(long slot, Configuration configuration, Payload image) {
    this(slot, configuration, image, Optional.empty(), Optional.empty(), Optional.empty());
  }

  /** Stands for the empty state, before the first slot. */
  public static Snapshot initial(Configuration configuration) {
    return new Snapshot(0, configuration, NO_IMAGE);
  }

  /** A header that has yet to be given its bytes. */
  public static Snapshot header(long slot, Configuration configuration, Summary summary) {
    return new Snapshot(
        slot, configuration, NO_IMAGE, Optional.of(summary), Optional.empty(), Optional.empty());
  }

  public Snapshot withHistory(RunningHash ofLog) {
    return new Snapshot(slot, configuration, image, summary, parts, Optional.of(ofLog));
  }

  /** Whether a backup's restore has put it there, as the start of the log in a new cluster. */
  public boolean seed() {
    return image.manifest().startsWith(SEED);
  }

  public String imageManifest() {
    return seed() ? image.manifest().substring(SEED.length()) : image.manifest();
  }

  /** The empty state becomes one of slot 1 with no bytes, so that every seed is delivered. */
  public Snapshot asSeed(Configuration voters) {
    var marked = new Payload(image.serializer(), SEED + imageManifest(), image.bytes());
    return new Snapshot(
        Math.max(1, slot), voters, marked, summary, Optional.empty(), Optional.empty());
  }

  Snapshot withConfiguration(Configuration voters) {
    return new Snapshot(slot, voters, image, summary, parts, history);
  }

  /** What the state takes in storage. */
  public long size() {
    return parts.map(Parts::size).orElse((long) image.bytes().size());
  }

  public Snapshot withBytes(ByteString bytes) {
    var whole = new Payload(image.serializer(), image.manifest(), bytes);
    return new Snapshot(slot, configuration, whole, summary, Optional.empty(), history);
  }

  Snapshot withParts(Parts where) {
    return new Snapshot(slot, configuration, bare().image, summary, Optional.of(where), history);
  }

  /** Without its bytes or their place, and so the same on every node that has it. */
  Snapshot bare() {
    return withBytes(ByteString.emptyByteString());
  }

  int checksum() {
    return summary.map(Summary::checksum).orElse(0);
  }
}
