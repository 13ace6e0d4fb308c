package dev.synod.internal.snapshot;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.VOTERS;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.fixture.LayerTest;
import dev.synod.internal.Tuning;
import dev.synod.internal.digest.Digest;
import dev.synod.internal.snapshot.SnapshotKeeper.Abandon;
import dev.synod.internal.snapshot.SnapshotKeeper.Append;
import dev.synod.internal.snapshot.SnapshotKeeper.Commit;
import dev.synod.internal.snapshot.SnapshotKeeper.Read;
import dev.synod.internal.snapshot.SnapshotKeeper.Retain;
import dev.synod.internal.snapshot.SnapshotTransfer.AskChunk;
import dev.synod.internal.snapshot.SnapshotTransfer.Chunk;
import dev.synod.internal.snapshot.SnapshotTransfer.Fetch;
import dev.synod.internal.snapshot.SnapshotTransfer.Offer;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The transfer at process A. A chunk holds 4 KiB, and a part 64 KiB. */
class SnapshotTransferTest extends LayerTest<SnapshotTransfer.Input> {
  private static final Tuning TUNING =
      Tuning.from(
          ConfigFactory.parseString(
                  "synod { max-command-size = 1KiB, max-batch-size = 4KiB, window-size = 256KiB }")
              .withFallback(ConfigFactory.defaultReference()));
  private static final int CHUNK = TUNING.maxBatchBytes();
  private static final int PART = SnapshotWriter.partBytes(TUNING);
  private static final Duration TICK = TUNING.retransmitAfter().multipliedBy(2);
  private static final Snapshot OLD = snapshot(10, 1, 9 * CHUNK + 5);
  private static final Snapshot NEW = snapshot(20, 2, 9 * CHUNK + 5);
  private static final Snapshot LARGE = snapshot(30, 3, 7 * PART + 5 * CHUNK);

  /** What A has asked of its peers and not been told, and what it has told its keeper. */
  private final ArrayDeque<AskChunk> asked = new ArrayDeque<>();

  private final List<SnapshotKeeper.Input> kept = new ArrayList<>();
  private boolean diskAnswers = true;

  @BeforeEach
  void startTransfer() {
    start(SnapshotTransfer.create(A, TUNING, VOTERS::voters, link(), neighbour(), news -> {}));
  }

  @Test
  void offersItsHeaderOnlyToAPeerThatIsBehindIt() {
    var any = new AskChunk(B, 1, 0, 0, 0, 0, 0);
    upon(any, new Offer(OLD), new AskChunk(B, 2, 10, 0, 0, 0, 0)).isEmpty();
    upon(any).containsExactly(sent(B, answer(A, OLD, any)));
  }

  @Test
  void aPeerFinishesTheSnapshotThatItBeganUnlessItStopsMakingProgress() {
    AskChunk rest = ask(OLD, 9L * CHUNK, CHUNK);
    upon(new Offer(OLD), rest, new Offer(NEW));
    for (int second = 0; second < 29; second++) {
      pass(TUNING.progressInterval());
      upon(rest).containsExactly(sent(B, answer(A, OLD, rest)));
    }
    pass(TUNING.progressInterval());
    upon(rest).containsExactly(sent(B, answer(A, NEW, rest)));
  }

  @Test
  void partsAreReadFromTheKeeperWhichRetainsThemAndAProbeWaitsItsTurn() {
    Snapshot header = LARGE.withParts(new Snapshot.Parts(7, PART, LARGE.size()));
    AskChunk first = ask(LARGE, PART, CHUNK);
    AskChunk probe = ask(LARGE, PART, 0);
    List.of(new Offer(header), first, probe).forEach(this::tell);
    List<Object> told = heard();
    assertThat(told).hasSize(2).startsWith(new Retain(List.of(header)));

    ((Read) told.get(1)).found().accept(LARGE.image().bytes().drop(PART).take(PART));
    then().containsExactly(sent(B, answer(A, LARGE, first)), sent(B, answer(A, LARGE, probe)));
    after(Duration.ofSeconds(30)).containsExactly(new Retain(List.of()));
  }

  @Test
  void handsOverASmallSnapshotWholeAndOnce() {
    step(new Fetch(Optional.of(B), 3));
    upon(new Fetch(Optional.of(C), 3)).isEmpty();
    serveAll(B, OLD);
    assertThat(kept).containsExactly(OLD);
    after(Duration.ofSeconds(5)).isEmpty();
  }

  @Test
  void bytesThatFailTheChecksumNeverBecomeASnapshot() {
    for (Snapshot sound : List.of(OLD, LARGE)) {
      byte[] bytes = sound.image().bytes().toArray();
      bytes[bytes.length / 2] ^= 1;
      step(new Fetch(Optional.of(B), 0));
      serveAll(B, sound.withBytes(ByteString.fromArray(bytes)));
    }
    assertThat(kept).allMatch(told -> told instanceof Append || told instanceof Abandon);

    step(new Fetch(Optional.of(C), 0));
    serveAll(C, OLD);
    assertThat(kept).endsWith(OLD);
  }

  @Test
  void aSlowLinkCarriesEachByteOnce() {
    step(new Fetch(Optional.of(B), 0));
    serve(B, OLD);
    long carried = 0;
    while (!asked.isEmpty()) {
      if (asked.element().length() > 0) {
        tick(5);
      }
      carried += asked.element().length();
      serve(B, OLD);
    }
    assertThat(kept).containsExactly(OLD);
    assertThat(carried).isEqualTo(OLD.size());
  }

  static LongStream seeds() {
    return LongStream.range(0, 5);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void lostRepeatedReorderedAndShortChunksChangeNothing(long seed) {
    var random = new Random(seed);
    step(new Fetch(Optional.of(B), 0));
    for (int round = 0;
        round < 2000 && kept.stream().noneMatch(Commit.class::isInstance);
        round++) {
      var answers = new ArrayList<Chunk>();
      for (; !asked.isEmpty(); asked.remove()) {
        Chunk whole = answer(B, LARGE, asked.element());
        ByteString some = whole.bytes().take(1 + random.nextInt(4 * CHUNK));
        var chunk =
            new Chunk(B, whole.ticket(), whole.header(), whole.size(), whole.offset(), some);
        answers.addAll(Collections.nCopies(random.nextInt(10) == 0 ? 0 : 1 + round % 2, chunk));
      }
      Collections.shuffle(answers, random);
      answers.forEach(this::step);
      if (asked.isEmpty()) {
        tick(1);
      }
    }
    assertStoredInParts(LARGE, LARGE.slot() - 1);
  }

  @Test
  void asksForNoMoreWhileItsOwnDiskIsBehindAndDoesNotBlameTheSource() {
    diskAnswers = false;
    step(new Fetch(Optional.of(B), 0));
    serveAll(B, LARGE);
    tick(200);
    assertThat(asked).isEmpty();
    assertThat(kept).hasSizeBetween(2, 6).allMatch(Append.class::isInstance);

    diskAnswers = true;
    kept.forEach(append -> ((Append) append).stored().run());
    collect();
    serveAll(B, LARGE);
    assertStoredInParts(LARGE, LARGE.slot() - 1);
  }

  @Test
  void theBytesOfTwoSourcesAreNeverMixed() {
    step(new Fetch(Optional.empty(), 0));
    assertThat(asked).hasSize(2);
    serve(B, OLD);
    serve(C, NEW);
    Snapshot twin = OLD.withBytes(NEW.image().bytes());
    List.copyOf(asked).forEach(ask -> step(answer(C, twin, ask)));
    serveAll(B, OLD);
    assertThat(kept).containsExactly(OLD);
  }

  @Test
  void startsOverWhenTheSourceHasAnotherSnapshotEvenOfTheSameSlot() {
    step(new Fetch(Optional.of(B), 0));
    while (kept.isEmpty()) {
      serve(B, LARGE);
    }
    Chunk late = answer(B, LARGE, asked.remove());
    Snapshot other = snapshot(LARGE.slot(), 4, 9 * CHUNK);
    serve(B, other);
    step(late);
    serveAll(B, other);
    assertThat(kept).hasSize(3).endsWith(other).element(1).isInstanceOf(Abandon.class);
  }

  @Test
  void aSilentSourceIsGivenUpSoThatAnotherCanBeAsked() {
    upon(new Fetch(Optional.of(B), 0));
    after(Duration.ofSeconds(30)).hasSize(9);
    step(new Fetch(Optional.of(C), 0));
    serve(C, OLD);
    tick(10);
    asked.clear();
    step(new Fetch(Optional.of(B), 0));
    serveAll(B, NEW);
    assertThat(kept).containsExactly(NEW);
  }

  @Test
  void aFetchEndsWhenThisNodeTakesASnapshotItself() {
    upon(new Fetch(Optional.of(B), 0), new Offer(OLD));
    after(Duration.ofSeconds(5)).isEmpty();
  }

  private void assertStoredInParts(Snapshot whole, long over) {
    var commit = (Commit) kept.remove(kept.size() - 1);
    assertThat(commit).isEqualTo(new Commit(commit.draft(), whole.bare(), over));
    assertThat(kept.stream().map(append -> ((Append) append).part()).reduce(ByteString::concat))
        .contains(whole.image().bytes());
  }

  private void serveAll(ProcessId source, Snapshot whole) {
    while (!asked.isEmpty()) {
      serve(source, whole);
    }
  }

  private void serve(ProcessId source, Snapshot whole) {
    step(answer(source, whole, asked.remove()));
  }

  private void tick(int times) {
    pass(TICK.multipliedBy(times));
    collect();
  }

  private void step(SnapshotTransfer.Input input) {
    tell(input);
    collect();
  }

  private void collect() {
    for (Object told : heard()) {
      if (told instanceof Sent sent) {
        asked.add((AskChunk) sent.message());
      } else {
        kept.add((SnapshotKeeper.Input) told);
        if (told instanceof Append append && diskAnswers) {
          append.stored().run();
        }
      }
    }
  }

  private static Snapshot snapshot(long slot, int seed, int size) {
    byte[] bytes = new byte[size];
    new Random(seed).nextBytes(bytes);
    var checksum = new CRC32C();
    checksum.update(bytes);
    var summary = new Snapshot.Summary(1, 1, new Digest(0, 0), false, (int) checksum.getValue());
    return Snapshot.header(slot, VOTERS, summary).withBytes(ByteString.fromArray(bytes));
  }

  private static AskChunk ask(Snapshot snapshot, long offset, int length) {
    return new AskChunk(B, 1, 0, snapshot.slot(), snapshot.checksum(), offset, length);
  }

  private static Chunk answer(ProcessId sender, Snapshot whole, AskChunk ask) {
    boolean same = ask.slot() == whole.slot() && ask.checksum() == whole.checksum();
    ByteString bytes = whole.image().bytes().drop((int) ask.offset()).take(same ? ask.length() : 0);
    return new Chunk(sender, ask.ticket(), whole.bare(), whole.size(), ask.offset(), bytes);
  }
}
