package dev.synod.internal.replica;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.TUNING;
import static dev.synod.fixture.Cast.VOTERS;
import static dev.synod.fixture.Cast.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.LayerTest;
import dev.synod.fixture.Serializing;
import dev.synod.internal.client.CallContext;
import dev.synod.internal.digest.Digest;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.events.EventMemory;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.log.Delivery.AskConsumed;
import dev.synod.internal.log.Delivery.Deliver;
import dev.synod.internal.log.Delivery.Replayed;
import dev.synod.internal.log.Delivery.Restore;
import dev.synod.internal.log.Delivery.TakeSnapshot;
import dev.synod.internal.log.ReplicaReport;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.snapshot.SnapshotKeeper.Read;
import dev.synod.internal.timers.Alarm;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.machine.StreamingStateMachine;
import dev.synod.paxos.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A replica whose machine appends each command to a string, which it streams letter by letter. */
class ReplicaSnapshotTest extends LayerTest<Delivery> {
  private static final Codec CODEC = new Codec(KIT.system());
  private static final long CALLER = 7;

  private static class Whole implements StateMachine<String, String, String> {
    @Override
    public String emptyState() {
      return "";
    }

    @Override
    public Applied<String, String> apply(String state, String command) {
      return Applied.of(state + command, "");
    }
  }

  private final class Letters extends Whole
      implements StreamingStateMachine<String, String, String, String> {
    @Override
    public Iterator<String> pieces(String state) {
      return state.chars().mapToObj(Character::toString).map(written).iterator();
    }

    @Override
    public String addPiece(String state, String piece) {
      return state + piece;
    }
  }

  /** Keeps one array in two places, and counts the commands in the first. */
  private static class Twice implements StateMachine<Twice.State, String, String> {
    record State(List<byte[]> arrays) implements Serializing.Json {
      @Override
      public String toString() {
        return arrays.stream().map(Arrays::toString).collect(Collectors.joining());
      }
    }

    @Override
    public State emptyState() {
      return new State(new ArrayList<>());
    }

    @Override
    public Applied<State, String> apply(State state, String command) {
      if (state.arrays().isEmpty()) {
        state.arrays().addAll(Collections.nCopies(2, new byte[1]));
      }
      state.arrays().get(0)[0]++;
      return Applied.of(state, "");
    }
  }

  private static final class StreamedTwice extends Twice
      implements StreamingStateMachine<Twice.State, String, String, byte[]> {
    @Override
    public Iterator<byte[]> pieces(State state) {
      return state.arrays().iterator();
    }

    @Override
    public State addPiece(State state, byte[] piece) {
      state.arrays().add(piece);
      return state;
    }
  }

  private final List<String> published = new ArrayList<>();
  private UnaryOperator<String> written = letter -> letter;
  private Codec codec = CODEC;
  private Optional<String> problem = Optional.empty();

  @BeforeEach
  void applyTwoCommands() {
    begin(new Letters());
  }

  @Test
  void aSnapshotSaysWhatItHoldsAndRestoresIt() {
    Snapshot snapshot = takeSnapshot();
    Snapshot.Summary summary = snapshot.summary().orElseThrow();
    assertThat(summary)
        .isEqualTo(
            new Snapshot.Summary(1, Digest.METHOD, Digest.of("ab"), true, summary.checksum()));
    restart(new Letters(), snapshot);
    assertThat(published).containsExactly("ab");
  }

  @Test
  void aMachineThatBeginsToStreamRestoresItsWholeSnapshot() {
    begin(new Whole());
    restart(new Letters(), takeSnapshot());
    assertThat(published).containsExactly("ab");
  }

  @Test
  void aSnapshotOfFormatOneIsRestoredWholeOrInParts() {
    Payload image =
        CODEC.encode(
            new MachineImage(
                text("old"),
                new Batch.Limits(2, 2),
                0,
                List.of(),
                List.of(),
                Optional.empty(),
                Optional.empty(),
                0,
                Optional.empty()));
    var whole = new Snapshot(3, VOTERS, image);
    restart(new Letters(), whole);
    assertThat(published).containsExactly("old");

    restart(new Letters(), inParts(whole, 5));
    for (var reads = heard(Read.class); !reads.isEmpty(); reads = heard(Read.class)) {
      reads.get(0).found().accept(image.bytes().drop((int) reads.get(0).offset()).take(5));
    }
    assertThat(published).containsExactly("old");
  }

  @Test
  void whatAStateSharesIsSharedAfterARestore() {
    try (var withJackson = new Serializing("")) {
      codec = withJackson.codec;
      for (Twice machine : List.of(new Twice(), new StreamedTwice())) {
        begin(machine);
        restart(machine, takeSnapshot());
        upon(command(4, "c"));
        assertThat(published).containsExactly("[2][2]", "[3][3]");
      }
    }
  }

  @Test
  void aMachineThatNoLongerStreamsIsToldSo() {
    restart(new Whole(), takeSnapshot());
    assertThat(problem.orElseThrow()).contains("snapshot of slot 3", "StreamingStateMachine");
  }

  @Test
  void piecesThatLeaveSomethingOutAreNeverCommitted() {
    written = letter -> letter.equals("b") ? "" : letter;
    upon(new TakeSnapshot()).singleElement().isInstanceOf(ReplicaReport.CannotSnapshot.class);
    assertThat(problem.orElseThrow()).contains("Cannot read back", "pieces", "the log is kept");
    after(Duration.ofSeconds(10)).containsExactly(new ReplicaReport.SnapshotFailed());

    written = letter -> letter;
    takeSnapshot();
    assertThat(problem).isEmpty();
  }

  static Stream<Error> errors() {
    return Stream.of(new OutOfMemoryError("x"), new StackOverflowError("x"), new Error("x"));
  }

  @ParameterizedTest
  @MethodSource("errors")
  void anErrorWhileWritingIsAProblemAndTheReplicaGoesOn(Error error) {
    written =
        letter -> {
          throw error;
        };
    upon(new TakeSnapshot(), command(4, "c"))
        .singleElement()
        .isInstanceOf(ReplicaReport.CannotSnapshot.class);
    assertThat(problem.orElseThrow()).contains(error.toString());
    assertThat(published).endsWith("abc");
  }

  @Test
  void deliveriesWaitInOrderForARestoreWhereverItsPartsAreCut() {
    Snapshot whole = takeSnapshot();
    for (int cut = 1; cut < whole.size(); cut += 7) {
      restart(new Letters(), inParts(whole, cut));
      List.of(command(4, "c"), new AskConsumed(9), command(5, "d")).forEach(this::tell);
      List<Object> told = heard();
      for (; told.get(0) instanceof Read read; told = heard()) {
        assertThat(published).isEmpty();
        read.found().accept(whole.image().bytes().drop((int) read.offset()).take(cut));
      }
      assertThat(told).containsExactly(new ReplicaReport.Consumed(9));
      assertThat(published).containsExactly("ab", "abc", "abcd");
    }
  }

  @Test
  void aRestoreMovesOnToTheSnapshotThatTookItsPlaceAndAppliesNothingTwice() {
    Snapshot old = takeSnapshot();
    upon(command(4, "c"));
    Snapshot newer = takeSnapshot();
    restart(new Letters(), inParts(old, 10));
    List.of(command(4, "c"), command(5, "d")).forEach(this::tell);
    heard(Read.class).get(0).gone().accept(newer);
    then().isEmpty();
    assertThat(published).containsExactly("abc", "abcd");
  }

  @Test
  void aRestoreDiscardsTheStateAndTheSessions() {
    upon(new Restore(Snapshot.initial(VOTERS)), opening(), command(2, "x"));
    assertThat(published).endsWith("x");
  }

  @Test
  void aChangedByteStopsTheReplica() {
    Snapshot whole = takeSnapshot();
    restart(
        new Letters(),
        whole.withBytes(whole.image().bytes().dropRight(1).concat(ByteString.fromString("c"))));
    assertThat(published).isEmpty();
    assertThat(problem.orElseThrow()).contains("checksum");
  }

  @Test
  void framesComeOutAsTheyWentIn() {
    var random = new Random(1);
    var payloads = new ArrayList<Payload>();
    for (int index = 0; index < 200; index++) {
      String bytes = "b".repeat(random.nextInt(3) * 9);
      payloads.add(
          new Payload(random.nextInt(), "é".repeat(index % 3), ByteString.fromString(bytes)));
    }
    ByteString rest = payloads.stream().map(Frames::of).reduce(ByteString::concat).orElseThrow();
    var read = new ArrayList<Payload>();
    var frames = new Frames(read::add);
    for (int cut; !rest.isEmpty(); rest = rest.drop(cut)) {
      cut = random.nextInt(40);
      frames.add(rest.take(cut));
    }
    assertThat(read).isEqualTo(payloads);
  }

  private void begin(StateMachine<?, String, String> machine) {
    restart(machine, Snapshot.initial(VOTERS));
    upon(opening(), command(2, "a"), command(3, "b"));
  }

  private void restart(StateMachine<?, String, String> machine, Snapshot snapshot) {
    var gauges =
        new ReplicaHost.Gauges() {
          @Override
          public void applied(long slot) {}

          @Override
          public void problem(Optional<String> latest) {
            problem = latest;
          }
        };
    var calls =
        new CallContext(
            TUNING, codec, LayerTest::now, () -> 1, Runnable::run, () -> {}, "", this::spawn);
    var host =
        new ReplicaHost(
            "group",
            A,
            calls,
            (to, answer) -> {},
            batch -> {},
            gauges,
            new EventBuffer(new EventMemory(1 << 20), 1 << 20, () -> {}),
            new Alarm.Host(() -> 1, () -> true));
    start(
        Replica.create(
            new HostedMachine<>(machine, state -> published.add(state.toString())),
            host,
            Optional.empty(),
            neighbour(),
            neighbour()));
    published.clear();
    tell(new Restore(snapshot));
    tell(new Replayed());
    pass(Duration.ZERO);
  }

  private Snapshot takeSnapshot() {
    tell(new TakeSnapshot());
    List<Snapshot> taken = heard(Snapshot.class);
    assertThat(taken).as("%s", problem).hasSize(1);
    return taken.get(0);
  }

  private static Snapshot inParts(Snapshot whole, int partBytes) {
    Snapshot bare = whole.withBytes(ByteString.emptyByteString());
    var parts = new Snapshot.Parts(1, partBytes, whole.size());
    return new Snapshot(
        bare.slot(), VOTERS, bare.image(), bare.summary(), Optional.of(parts), bare.history());
  }

  private static Delivery opening() {
    return new Deliver(1, Value.of(Batch.opening(CALLER, new Batch.Limits(2, 2)).bytes()));
  }

  private static Delivery command(long slot, String letter) {
    var batch = Batch.of(CALLER, 1, slot - 1, 0, List.of(new Command(text(letter), null)));
    return new Deliver(slot, Value.of(batch.bytes()));
  }
}
