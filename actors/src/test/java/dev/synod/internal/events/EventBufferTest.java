package dev.synod.internal.events;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.protocol.Payload;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventBufferTest {
  private static final long NODE_LIMIT = 400_000;
  private static final long MACHINE_LIMIT = 250_000;

  private final EventMemory memory = new EventMemory(NODE_LIMIT);

  private final class Machine {
    final EventBuffer buffer = new EventBuffer(memory, MACHINE_LIMIT, () -> {});
    final EventWriter writer = new EventWriter(buffer);
    final List<Payload> history = new ArrayList<>();

    void emit(int size, int type) {
      var event =
          new Payload(
              type, "type-é" + type, ByteString.fromString(history.size() + "x".repeat(size)));
      history.add(event);
      writer.add(event);
    }

    EventBuffer.Range range() {
      return Objects.requireNonNull(buffer.range());
    }

    List<Payload> retained() {
      var read = new ArrayList<Payload>();
      for (long after = range().after();
          after < range().last();
          after = range().after() + read.size()) {
        List<Payload> page = buffer.read(after, 5000);
        assertThat(page).isNotEmpty();
        assertThat(page.size() == 1 || Block.of(after, page).bytes().size() <= 5000).isTrue();
        read.addAll(page);
      }
      return read;
    }
  }

  @Test
  void eachKeepsItsLatestEventsWithoutAGapWithinTheLimits() {
    var random = new Random(1);
    List<Machine> machines = Stream.generate(Machine::new).limit(4).toList();
    for (int slot = 0; slot < 1000; slot++) {
      Machine machine = machines.get(random.nextInt(machines.size()));
      for (int count = random.nextInt(8); count > 0; count--) {
        machine.emit(
            random.nextInt(200) == 0 ? random.nextInt(300_000) : random.nextInt(2000),
            random.nextInt(3));
      }
      machine.writer.publish(true);

      assertThat(memory.used()).isLessThanOrEqualTo(NODE_LIMIT);
      assertThat(machine.buffer.bytes()).isLessThanOrEqualTo(MACHINE_LIMIT);
      int after = (int) machine.range().after();
      assertThat(machine.retained())
          .isEqualTo(machine.history.subList(after, machine.history.size()));
      assertThat(machine.buffer.read(after - 1L, 5000)).isEmpty();
    }
    machines.forEach(machine -> machine.writer.close());
    assertThat(memory.used()).isZero();
  }

  @Test
  void busyMachinesTakeNothingFromAQuietOne() {
    var quiet = new Machine();
    quiet.emit(10_000, 1);
    quiet.writer.publish(true);
    for (Machine busy : Stream.generate(Machine::new).limit(5).toList()) {
      for (int slot = 0; slot < 500; slot++) {
        busy.emit(1000, 1);
        busy.writer.publish(true);
      }
    }
    assertThat(quiet.retained()).hasSize(1);
    assertThat(memory.used()).isBetween(NODE_LIMIT * 9 / 10, NODE_LIMIT);
  }

  @Test
  void nothingIsReadBeforeItIsPublishedByAReplicaThatServes() {
    var machine = new Machine();
    machine.writer.publish(true);
    machine.emit(2 * Block.FULL_BYTES, 1);
    assertThat(machine.buffer.read(0, 5000)).isEmpty();
    machine.writer.publish(false);
    assertThat(machine.buffer.range()).isNull();
    assertThat(machine.buffer.read(0, 5000)).isEmpty();
    machine.writer.publish(true);
    assertThat(machine.retained()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1L << 40})
  void aSnapshotKeepsTheEventsUnlessItsOffsetHasJumped(long jump) {
    var taker = new Machine();
    for (int slot = 0; slot < 200; slot++) {
      taker.emit(500, slot % 2);
      taker.writer.publish(true);
    }
    var restored = new Machine();
    restored.writer.restore(200 + jump);
    assertThat(taker.writer.blocks()).hasSize(2).allSatisfy(restored.writer::restore);
    restored.writer.restored();
    restored.writer.publish(true);

    assertThat(restored.range().last()).isEqualTo(200 + jump);
    assertThat(restored.retained()).isEqualTo(jump == 0 ? taker.history : List.of());
  }
}
