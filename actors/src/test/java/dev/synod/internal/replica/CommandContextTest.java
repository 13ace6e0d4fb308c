package dev.synod.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.synod.fixture.LayerTest;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.events.EventMemory;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.timers.Timers;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;

class CommandContextTest extends LayerTest {
  private final Effects effects =
      new Effects(new EventBuffer(new EventMemory(1 << 20), 1 << 20, () -> {}));
  private final CommandContext<Object> context =
      new CommandContext<>(effects, new Codec(KIT.system()));

  private void apply(Runnable command) {
    context.begin();
    try {
      command.run();
      context.commit();
    } finally {
      context.end();
    }
  }

  @Test
  void aCommandOfFormatOneHasNoTimeAndNoEffects() {
    effects.advance(0);
    apply(
        () -> {
          context.emit("event");
          context.schedule("key", Duration.ZERO, "command");
          assertThat(context.now()).isEqualTo(Instant.EPOCH);
          assertThat(context.lastOffset()).isZero();
        });
    assertThat(effects.digest()).isZero();
    assertThat(effects.capture().parts()).isEmpty();
  }

  @Test
  void timersAreBoundedInBytesAndCanStillBeReplacedWhenFull() {
    effects.advance(1);
    var shared = new Payload(0, "", ByteString.fromArrayUnsafe(new byte[1 << 20]));
    for (int key = 0; key < (Timers.MAX_BYTES >> 20) - 1; key++) {
      effects.schedule("key-" + key, 1, shared, 0);
    }
    assertThatIllegalStateException()
        .isThrownBy(() -> apply(() -> context.schedule("new", Duration.ZERO, new byte[1 << 20])))
        .withMessageContaining("128 MiB");
    apply(() -> context.schedule("key-0", Duration.ZERO, new byte[1 << 20]));
    apply(() -> context.cancel("key-1"));
    apply(() -> context.schedule("new", Duration.ZERO, new byte[1 << 20]));
  }

  @Test
  void anyDelayIsTaken() {
    effects.advance(1000);
    apply(() -> context.schedule("never", Duration.ofSeconds(Long.MAX_VALUE), "command"));
    assertThat(Objects.requireNonNull(effects.timers().next()).due()).isGreaterThan(1L << 54);
    apply(() -> context.schedule("past", Duration.ofSeconds(Long.MIN_VALUE), "command"));
    assertThat(Objects.requireNonNull(effects.timers().next()).due()).isEqualTo(1000);
  }

  @Test
  void anArrayThatIsChangedLaterStaysAsItWasEmitted() {
    effects.advance(1);
    byte[] array = {7};
    apply(() -> context.emit(array));
    array[0] = 9;
    assertThat(effects.events().blocks().get(0).bytes().last()).isEqualTo((byte) 7);
  }
}
