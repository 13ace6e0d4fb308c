package dev.synod.journal.internal.snapshot;

import static dev.synod.journal.Fixtures.save;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.journal.Fixtures;
import dev.synod.journal.Mishap;
import dev.synod.journal.StorageException;
import dev.synod.journal.internal.RequestFailure;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.journal.internal.disk.FileHeader;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SnapshotsTest {
  private static final SnapshotSelectionCriteria LATEST = SnapshotSelectionCriteria.latest();

  private final MemoryDisk disk = new MemoryDisk("snapshots");

  private static String load(Snapshots snapshots, String id, SnapshotSelectionCriteria criteria) {
    return snapshots
        .load(id, criteria)
        .map(found -> new String(found.state(), UTF_8))
        .orElse("none");
  }

  private static SnapshotSelectionCriteria upTo(long sequenceNr) {
    return SnapshotSelectionCriteria.create(sequenceNr, Long.MAX_VALUE);
  }

  @Test
  void selectsAndDeletesBySequenceNumberAndTime() throws IOException {
    var snapshots = Snapshots.open(disk.mount());
    for (long nr : List.of(9, 10, 100)) {
      save(snapshots, "a", nr, "state " + nr);
    }
    save(snapshots, "b", 500, "other");

    assertThat(load(snapshots, "a", LATEST)).isEqualTo("state 100");
    assertThat(load(snapshots, "a", upTo(99))).isEqualTo("state 10");
    assertThat(load(snapshots, "a", SnapshotSelectionCriteria.create(100, 1009)))
        .isEqualTo("state 9");

    snapshots.delete("a", SnapshotSelectionCriteria.create(100, 1010));
    assertThat(load(snapshots, "a", upTo(99))).isEqualTo("none");
    assertThat(disk.sizes()).hasSize(2);
  }

  @Test
  void noPersistenceIdReachesAFileName() throws IOException {
    var ids = List.of("../../up", "a/b", "A/B", "", "\0", "ü".repeat(1000), FileHeader.STAGED);
    for (String id : ids) {
      save(Snapshots.open(disk.mount()), id, 1, id);
    }

    var snapshots = Snapshots.open(disk.mount());
    assertThat(ids).allMatch(id -> load(snapshots, id, LATEST).equals(id));
    assertThat(disk.sizes().keySet()).hasSameSizeAs(ids).allMatch(n -> n.matches("[-0-9a-f]{52}"));
  }

  @Test
  void anyDamageToTheNewestFailsTheLoadRatherThanFallingBack() throws IOException {
    var snapshots = Snapshots.open(disk.mount());
    save(snapshots, "a", 1, "older");
    save(snapshots, "a", 2, "newest");
    String name = SnapshotFile.name("a", 2);
    byte[] sound = Fixtures.read(disk, name);

    for (long bit = 0; bit < 8L * sound.length; bit++) {
      disk.flipBit(name, bit);
      assertDamaged(snapshots, name);
      disk.flipBit(name, bit);
    }
    for (int length = 0; length < sound.length; length++) {
      Fixtures.replace(disk, name, Arrays.copyOf(sound, length));
      assertDamaged(snapshots, name);
    }
    Fixtures.replace(disk, name, Fixtures.read(disk, SnapshotFile.name("a", 1)));
    assertDamaged(snapshots, name);
  }

  private static void assertDamaged(Snapshots snapshots, String name) {
    assertThatThrownBy(() -> snapshots.load("a", LATEST))
        .cause()
        .isInstanceOf(StorageException.Damaged.class)
        .hasMessageContaining(name);
  }

  @Test
  void aNewerFormatIsRefused() throws IOException {
    var snapshots = Snapshots.open(disk.mount());
    save(snapshots, "a", 1, "state");
    String name = SnapshotFile.name("a", 1);
    Fixtures.replace(disk, name, Fixtures.withFormat(Fixtures.read(disk, name), 3));

    assertThatThrownBy(() -> snapshots.load("a", LATEST))
        .hasCauseInstanceOf(StorageException.NewerFormat.class);
  }

  @Test
  void aHeaderMayGainFields() throws IOException {
    var snapshots = Snapshots.open(disk.mount());
    save(snapshots, "a", 1, "state");
    String name = SnapshotFile.name("a", 1);
    byte[] body = Fixtures.bodyOf(Fixtures.read(disk, name));
    ByteBuffer longer = FileHeader.wrap(ByteBuffer.wrap(Arrays.copyOf(body, body.length + 11)));
    var file = ByteBuffer.allocate(longer.remaining() + 5).put(longer).put("state".getBytes(UTF_8));
    Fixtures.replace(disk, name, file.array());

    assertThat(load(snapshots, "a", LATEST)).isEqualTo("state");
  }

  @Test
  void amongThousandsOfSnapshotsEachRequestTouchesOnlyItsOwnFile() throws IOException {
    var snapshots = Snapshots.open(disk.mount());
    for (int nr = 1; nr <= 3000; nr++) {
      save(snapshots, "a", nr, "part " + nr);
    }
    Set<String> touched = new TreeSet<>();
    disk.setFaults(
        (operation, file) -> {
          touched.add(file);
          return Faults.Outcome.SUCCEED;
        });
    var exactly = SnapshotSelectionCriteria.create(1500, Long.MAX_VALUE, 1500, 0);

    assertThat(load(snapshots, "a", exactly)).isEqualTo("part 1500");
    snapshots.delete("a", exactly);
    assertThat(load(snapshots, "a", exactly)).isEqualTo("none");
    save(snapshots, "a", 1500, "again");

    assertThat(touched).containsOnly("", FileHeader.STAGED, SnapshotFile.name("a", 1500));
  }

  @ParameterizedTest
  @EnumSource
  void aMishapAtAnyOperationLeavesTheOldStateOrTheNew(Mishap mishap) throws IOException {
    // The newest and the older snapshot after each step.
    var states = List.of("none none", "one one", "two one", "again one", "again none");
    for (int seed = 0; seed < 600; seed++) {
      var random = new SplittableRandom(seed);
      disk.wipe();
      mishap.strike(disk, seed % 24, random);
      int done = stepsCompleted();
      disk.setFaults(Faults.NONE);
      if (random.nextBoolean()) {
        disk.cutPower(random);
      }

      String found = stateAfterRestart();
      assertThat(found).isIn(states.subList(done, Math.min(done + 2, states.size())));
      disk.cutPower(random);
      assertThat(stateAfterRestart()).isEqualTo(found);
    }
  }

  private int stepsCompleted() {
    int done = 0;
    try {
      var snapshots = Snapshots.open(disk.mount());
      save(snapshots, "a", 1, "one");
      done++;
      save(snapshots, "a", 2, "two");
      done++;
      save(snapshots, "a", 2, "again");
      done++;
      snapshots.delete("a", upTo(1));
      return done + 1;
    } catch (IOException | RequestFailure injected) {
      return done;
    }
  }

  private String stateAfterRestart() throws IOException {
    disk.killProcess();
    var snapshots = Snapshots.open(disk.mount());
    assertThat(disk.sizes()).doesNotContainKey(FileHeader.STAGED);
    return load(snapshots, "a", LATEST) + " " + load(snapshots, "a", upTo(1));
  }
}
