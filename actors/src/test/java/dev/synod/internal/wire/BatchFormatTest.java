package dev.synod.internal.wire;

import static dev.synod.fixture.Cast.X;
import static dev.synod.fixture.Cast.Y;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Command;
import dev.synod.internal.protocol.Payload;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

class BatchFormatTest {
  private static final Batch OPENING = Batch.opening(1, new Batch.Limits(2, 3));

  @Test
  void formatOneHasNotChanged() {
    var commands =
        List.of(
            new Command(new Payload(9, "M", X.commands()), "i"),
            new Command(new Payload(9, "M", Y.commands()), null));
    assertThat(hex(OPENING))
        .isEqualTo("0000002c" + "0000000000000001" + "0".repeat(48) + "00000002" + "00000003");
    assertThat(hex(Batch.of(1, 2, 4, 3, commands)))
        .isEqualTo(
            "00000039"
                + "0000000000000001"
                + "0000000000000002"
                + "0000000000000004"
                + "0000000000000003"
                + "03"
                + "0169"
                + "00000009"
                + "00014d"
                + "0000000178"
                + "00"
                + "0000000179");
  }

  @Test
  void anyCommandsSurviveAValueOfSeveralBatches() {
    var random = new Random(1);
    for (int run = 0; run < 200; run++) {
      List<Command> commands = Stream.generate(() -> command(random)).limit(run % 9).toList();
      var batch = Batch.of(random.nextLong(), 2, 4, 3, commands);
      List<Batch> read = Batch.split(OPENING.bytes().concat(batch.bytes()).concat(OPENING.bytes()));

      assertThat(read).containsExactly(OPENING, batch, OPENING);
      assertThat(read.get(1).id()).isEqualTo(batch.id());
      assertThat(read.get(1).commands()).containsExactlyElementsOf(commands);
      assertThat(read.get(2).limits()).isEqualTo(new Batch.Limits(2, 3));
    }
  }

  @Test
  void aValueThatEndsInsideABatchIsRefused() {
    for (int length = 1; length < OPENING.bytes().size(); length++) {
      ByteString cut = OPENING.bytes().concat(OPENING.bytes().take(length));
      assertThatThrownBy(() -> Batch.split(cut)).hasMessage("A batch has the wrong length");
    }
  }

  private static Command command(Random random) {
    byte[] bytes = new byte[random.nextInt(300)];
    random.nextBytes(bytes);
    var payload =
        new Payload(
            random.nextInt(2), "語".repeat(random.nextInt(2) * 100), ByteString.fromArray(bytes));
    return new Command(payload, random.nextBoolean() ? "語".repeat(1 + random.nextInt(85)) : null);
  }

  private static String hex(Batch batch) {
    return HexFormat.of().formatHex(batch.bytes().toArray());
  }
}
