package dev.synod.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.journal.PluginHost.DeleteTo;
import dev.synod.journal.PluginHost.Persist;
import dev.synod.journal.PluginHost.Save;
import dev.synod.journal.internal.disk.DiskSetup;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.journal.internal.disk.MemoryDisk;
import dev.synod.journal.internal.log.Segment;
import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.persistence.DeleteMessagesSuccess;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SaveSnapshotSuccess;
import org.apache.pekko.serialization.ByteBufferSerializer;
import org.apache.pekko.serialization.SerializerWithStringManifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginTest {
  private static final Config SERIALIZER =
      ConfigFactory.parseString(
          """
          pekko.actor.serializers.note = "dev.synod.journal.PluginTest$NoteSerializer"
          pekko.actor.serialization-bindings."dev.synod.journal.PluginTest$Note" = note
          """);

  @TempDir Path dir;
  private final MemoryDisk journal = new MemoryDisk("journal");
  private final MemoryDisk snapshots = new MemoryDisk("snapshots");

  private PluginHost inMemory() {
    return new PluginHost(
        ConfigFactory.parseString("synod.journal.segment-size = 1 KiB")
            .withFallback(PluginHost.in(dir))
            .withFallback(SERIALIZER),
        DiskSetup.create(
            path -> (path.endsWith("journal") ? journal : snapshots).mount(),
            new Random(1)::nextLong));
  }

  private static Executor journalThread(PluginHost node) {
    return node.system.dispatchers().lookup("synod.dispatcher");
  }

  @Test
  void aRestartRecoversTheSnapshotAndLaterEventsFromPrivateFiles() throws Exception {
    Path dataDir = dir.resolve("new/data");
    String large = "s".repeat(3_000_000);
    try (var node = new PluginHost(PluginHost.in(dataDir))) {
      var client = node.start("../a").recovered();
      client.ask(new Persist("one"));
      assertThat(client.ask(new Save(large))).isInstanceOf(SaveSnapshotSuccess.class);
      client.ask(new Persist("two"));
      assertThat(client.ask(new DeleteTo(1))).isInstanceOf(DeleteMessagesSuccess.class);
      client.ask(new Persist(large));
    }

    try (var node = new PluginHost(PluginHost.in(dataDir));
        var files = Files.walk(dir.resolve("new"))) {
      assertThat(node.start("../a").reply()).isEqualTo(List.of(large, "two", large));
      for (Path file : files.toList()) {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
            .isEqualTo(Files.isDirectory(file) ? "rwx------" : "rw-------");
      }
    }
  }

  @Test
  void pluginsWithOtherDirectoriesShareAnActorSystem() throws Exception {
    var reference = ConfigFactory.parseResources("reference.conf").getConfig("synod");
    var other =
        ConfigFactory.parseMap(
            Map.of("journal.dir", dir + "/other", "snapshot-store.dir", dir + "/other"));
    try (var node =
        new PluginHost(other.withFallback(reference).atKey("b").withFallback(PluginHost.in(dir)))) {
      node.start("a").recovered().ask(new Persist("here"));
      node.start("a", "b").recovered().ask(new Persist("there"));

      assertThat(node.start("a").reply()).isEqualTo(List.of("here"));
      assertThat(node.start("a", "b").reply()).isEqualTo(List.of("there"));
    }
  }

  @Test
  void theWritesOfAllReadyActorsShareOneSync() throws Exception {
    try (var node = inMemory()) {
      List<PluginHost.Client> clients = new ArrayList<>();
      for (int i = 0; i < 5; i++) {
        clients.add(node.start("id " + i).recovered());
      }
      List<Operation> operations = record(journal, null);

      journalThread(node)
          .execute(
              () -> clients.forEach(c -> c.actor().tell(new Persist("x"), ActorRef.noSender())));

      for (var client : clients) {
        assertThat(client.reply()).isEqualTo(1L);
      }
      assertThat(operations).containsOnlyOnce(Operation.SYNC);
    }
  }

  @Test
  void afterAFailedSyncEveryRequestFailsWithThatErrorAndTheDiskIsLeftAlone() throws Exception {
    try (var node = inMemory()) {
      var first = node.start("a").recovered();
      var second = node.start("b").recovered();
      record(journal, Operation.SYNC);
      Object failure = first.ask(new Persist("x"));
      assertThat(failure).isInstanceOf(IOException.class);

      List<Operation> operations = record(journal, null);
      assertThat(second.ask(new Persist("y"))).isSameAs(failure);
      for (int i = 0; i < 20; i++) {
        assertThat(node.start("a").reply()).isSameAs(failure);
      }
      assertThat(operations).isEmpty();
    }
  }

  @Test
  void aSecondWriterAndAnUnserializableEventAreRefusedAndTheJournalGoesOn() throws Exception {
    try (var node = inMemory()) {
      var first = node.start("a").recovered();
      var second = node.start("a").recovered();
      first.ask(new Persist("first"));

      assertThat((Throwable) second.ask(new Persist("second"))).hasMessageContaining("two actors");
      assertThat(first.ask(new Persist(new Object()))).isInstanceOf(NotSerializableException.class);
      first.ask(new Persist("last"));
      assertThat(node.start("a").reply()).isEqualTo(List.of("first", "last"));
    }
  }

  @Test
  void aBufferSerializerMayWriteEventsOfAnySize() throws Exception {
    List<Note> notes = new ArrayList<>();
    try (var node = inMemory()) {
      var client = node.start("a").recovered();
      for (int size : new int[] {0, 100, 4000, 5000, 300_000, 100}) {
        notes.add(new Note("n".repeat(size)));
        client.ask(new Persist(notes.get(notes.size() - 1)));
      }
    }
    try (var node = inMemory()) {
      assertThat(node.start("a").reply()).isEqualTo(notes);
    }
  }

  @Test
  void anUnreadableValueFailsOnlyItsOwnRecovery() throws Exception {
    try (var node = inMemory()) {
      node.start("event").recovered().ask(new Persist(new Note("unreadable")));
      node.start("snapshot").recovered().ask(new Save(new Note("unreadable")));

      assertThat(node.start("event").reply()).isInstanceOf(NotSerializableException.class);
      assertThat(node.start("snapshot").reply()).isInstanceOf(NotSerializableException.class);
      assertThat(node.start("other").recovered().ask(new Persist("x"))).isEqualTo(1L);
    }
  }

  @Test
  void aFailedSaveSparesTheEarlierSnapshotOfThatSequenceNumber() throws Exception {
    try (var node = inMemory()) {
      var client = node.start("a").recovered();
      client.ask(new Persist("x"));
      client.ask(new Save("earlier"));
      record(snapshots, Operation.WRITE);
      assertThat(client.ask(new Save("later"))).isInstanceOf(SaveSnapshotFailure.class);
      snapshots.setFaults(Faults.NONE);

      assertThat(node.start("a").reply()).isEqualTo(List.of("earlier"));
    }
  }

  @Test
  void anIdleJournalFinishesFreeingSpace() throws Exception {
    try (var node = inMemory()) {
      var idle = node.start("idle").recovered();
      var hot = node.start("hot").recovered();
      for (int i = 0; i < 50; i++) {
        idle.ask(new Persist(""));
        hot.ask(new Persist("x".repeat(1000)));
      }
      hot.ask(new DeleteTo(50));

      await()
          .pollInterval(Duration.ofMillis(10))
          .until(
              () -> CompletableFuture.supplyAsync(journal::bytesUsed, journalThread(node)).get(),
              bytes -> bytes < 20_000);
      assertThat((List<?>) node.start("idle").reply()).hasSize(50);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "synod.data-dir = null, synod.data-dir is not set. Set it",
    "synod.journal.segment-size = 10, synod.journal.segment-size is 10. Set it",
    "synod.journal.spare-segments = -1, synod.journal.spare-segments is -1. Set it"
  })
  void aBadSettingFailsTheFirstRecoveryWithKeyAndRemedy(String setting, String message)
      throws Exception {
    try (var node =
        new PluginHost(ConfigFactory.parseString(setting).withFallback(PluginHost.in(dir)))) {
      assertThat((Throwable) node.start("a").reply()).hasMessageStartingWith(message);
    }
  }

  @Test
  void damageFailsTheFirstRecoveryWithFileAndOffset() throws Exception {
    try (var node = inMemory()) {
      var client = node.start("a").recovered();
      client.ask(new Persist("x"));
      client.ask(new Persist("y"));
    }
    journal.flipBit(Segment.name(1), 400);

    try (var node = inMemory()) {
      assertThat((Throwable) node.start("a").reply())
          .isInstanceOf(StorageException.Damaged.class)
          .hasMessageStartingWith("journal/segment-00000001 is damaged at offset 0");
    }
  }

  /** Lists the disk's operations from now on, and fails those of one kind. */
  private static List<Operation> record(MemoryDisk disk, Operation failing) {
    List<Operation> operations = new CopyOnWriteArrayList<>();
    disk.setFaults(
        (operation, file) -> {
          operations.add(operation);
          return operation == failing ? Outcome.FAIL : Outcome.SUCCEED;
        });
    return operations;
  }

  record Note(String text) {}

  public static final class NoteSerializer extends SerializerWithStringManifest
      implements ByteBufferSerializer {
    @Override
    public int identifier() {
      return 7001;
    }

    @Override
    public String manifest(Object note) {
      return "N";
    }

    @Override
    public byte[] toBinary(Object note) {
      return ((Note) note).text.getBytes(UTF_8);
    }

    @Override
    public void toBinary(Object note, ByteBuffer buffer) {
      buffer.put(toBinary(note));
    }

    @Override
    public Object fromBinary(byte[] bytes, String manifest) throws NotSerializableException {
      return fromBinary(ByteBuffer.wrap(bytes), manifest);
    }

    @Override
    public Object fromBinary(ByteBuffer buffer, String manifest) throws NotSerializableException {
      String text = UTF_8.decode(buffer).toString();
      if (text.equals("unreadable")) {
        throw new NotSerializableException(text);
      }
      return new Note(text);
    }
  }
}
