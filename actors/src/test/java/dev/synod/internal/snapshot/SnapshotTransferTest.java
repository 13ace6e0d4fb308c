package dev.synod.internal.snapshot;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;

import dev.synod.fixture.LayerTest;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.snapshot.SnapshotTransfer.AskChunks;
import dev.synod.internal.snapshot.SnapshotTransfer.Chunk;
import dev.synod.internal.snapshot.SnapshotTransfer.Fetch;
import dev.synod.internal.snapshot.SnapshotTransfer.Offer;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The transfer at process A. A chunk holds 2 KiB, and a burst eight chunks. */
class SnapshotTransferTest extends LayerTest<SnapshotTransfer.Input> {
  private static final int CHUNK = TUNING.maxBatchBytes();
  private static final int SIZE = 9 * CHUNK + 5;
  private static final Duration TIMEOUT = TUNING.retransmitAfter().multipliedBy(2);
  private static final Snapshot OLD = snapshot(10, 1);
  private static final Snapshot NEW = snapshot(20, 2);

  @BeforeEach
  void startTransfer() {
    start(SnapshotTransfer.create(A, TUNING, VOTERS::voters, link(), neighbour()));
  }

  @Test
  void servesOneBurstForEachRequest() {
    upon(new AskChunks(B, 0, 0, 0), new Offer(OLD), new AskChunks(B, 10, 0, 0)).isEmpty();
    upon(new AskChunks(B, 0, 0, 0)).hasSize(8).endsWith(sent(B, chunk(A, OLD, 7)));
    upon(new AskChunks(B, 0, 10, 8 * CHUNK))
        .containsExactly(sent(B, chunk(A, OLD, 8)), sent(B, chunk(A, OLD, 9)));
  }

  @Test
  void aPeerFinishesTheSnapshotThatItBeganUnlessItStaysAway() {
    var rest = new AskChunks(B, 0, 10, 9 * CHUNK);
    upon(new Offer(OLD), new AskChunks(B, 0, 0, 0), new Offer(NEW));
    upon(rest).containsExactly(sent(B, chunk(A, OLD, 9)));
    pass(TUNING.progressInterval().multipliedBy(3));
    upon(rest).startsWith(sent(B, chunk(A, NEW, 0)));
  }

  @Test
  void fetchesBurstByBurstAndHandsOverTheWholeSnapshotOnce() {
    upon(new Fetch(Optional.of(B), 3), new Fetch(Optional.of(C), 3))
        .containsExactly(sent(B, new AskChunks(A, 3, 0, 0)));
    upon(chunks(B, OLD, 0, 7)).containsExactly(sent(B, new AskChunks(A, 3, 10, 8 * CHUNK)));
    upon(chunks(B, OLD, 8, 9)).containsExactly(OLD);
    upon(chunks(B, OLD, 0, 9)).isEmpty();
    after(Duration.ofSeconds(5)).isEmpty();
  }

  @Test
  void lostRepeatedAndReorderedChunksCostOnlyAnotherRequest() {
    upon(new Fetch(Optional.of(B), 0));
    upon(chunk(B, OLD, 1), chunk(B, OLD, 0), chunk(B, OLD, 0), chunk(B, OLD, 2)).isEmpty();
    after(TIMEOUT).containsExactly(sent(B, new AskChunks(A, 0, 10, CHUNK)));
    upon(chunks(B, OLD, 1, 9)).endsWith(OLD);
  }

  @Test
  void theBytesOfTwoSourcesAreNeverMixed() {
    var ask = new AskChunks(A, 0, 0, 0);
    upon(new Fetch(Optional.empty(), 0)).containsExactly(sent(B, ask), sent(C, ask));
    upon(chunk(B, OLD, 0));
    upon(chunks(C, snapshot(10, 3), 0, 9)).isEmpty();
    upon(chunks(B, OLD, 1, 9)).endsWith(OLD);
  }

  @Test
  void startsOverWhenTheSourceHasOnlyANewerSnapshot() {
    upon(new Fetch(Optional.of(B), 0), chunk(B, OLD, 0), chunk(B, NEW, 0), chunk(B, OLD, 1));
    upon(chunks(B, NEW, 1, 9)).endsWith(NEW);
  }

  @Test
  void aSilentSourceIsGivenUpSoThatAnotherCanBeAsked() {
    upon(new Fetch(Optional.of(B), 0));
    after(Duration.ofSeconds(30)).hasSize(9);
    upon(new Fetch(Optional.of(C), 0)).containsExactly(sent(C, new AskChunks(A, 0, 0, 0)));
  }

  @Test
  void aFetchEndsWhenThisNodeTakesASnapshotItself() {
    upon(new Fetch(Optional.of(B), 0), new Offer(OLD));
    after(Duration.ofSeconds(5)).isEmpty();
  }

  private static Snapshot snapshot(long slot, long seed) {
    byte[] bytes = new byte[SIZE];
    new Random(seed).nextBytes(bytes);
    return new Snapshot(slot, VOTERS, new Payload(1, "image", ByteString.fromArray(bytes)));
  }

  private static Chunk chunk(ProcessId sender, Snapshot whole, int index) {
    Snapshot part = whole.withBytes(whole.bytes().drop(index * CHUNK).take(CHUNK));
    return new Chunk(sender, part, index * CHUNK, SIZE, index == 7);
  }

  private static Chunk[] chunks(ProcessId sender, Snapshot whole, int first, int last) {
    return IntStream.rangeClosed(first, last)
        .mapToObj(index -> chunk(sender, whole, index))
        .toArray(Chunk[]::new);
  }
}
