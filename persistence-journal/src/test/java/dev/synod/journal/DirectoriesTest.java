package dev.synod.journal;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.synod.journal.PluginHost.Persist;
import dev.synod.journal.PluginHost.Save;
import dev.synod.journal.internal.Directories;
import dev.synod.journal.internal.disk.DiskSetup;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DirectoriesTest {
  private static final String OWN = "synod/a";

  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(
      strings = {"", "journal", "journal/manifest", "journal/segment-00000001", "snapshots"})
  void filesThatVanishAreDamageAndThePluginsStartAfreshOnceTheRestIsAside(String gone)
      throws Exception {
    Path data = root.resolve("data");
    try (var node = new PluginHost(PluginHost.in(data))) {
      fill(node);
      assertThat(examine(node).failure()).isEmpty();
      delete(data.resolve(gone));

      assertThat(examine(node).damage()).isPresent();
      assertThat(node.start(OWN).reply()).isInstanceOf(StorageException.Damaged.class);

      setAside(node);
      assertThat(examine(node).failure()).isEmpty();
      assertThat(examine(node).afterSettingAside()).isTrue();
      assertThat(node.start(OWN).recovered().ask(new Persist("new"))).isEqualTo(1L);
    }
  }

  @Test
  void whatIsSetAsideIsADataDirectoryAndTheHostsOwnHistoriesDoNotComeBackEmpty() throws Exception {
    try (var node = new PluginHost(PluginHost.in(root))) {
      fill(node);
      var entity = node.start("entity").recovered();
      entity.ask(new Persist("x"));
      setAside(node);
      assertThat((Throwable) entity.ask(new Persist("y"))).hasMessageContaining("set aside in old");
    }

    try (var node = new PluginHost(PluginHost.in(root))) {
      assertThat(node.start(OWN).reply()).isEqualTo(List.of());
      assertThat((Throwable) node.start("entity").reply()).hasMessageContaining("set aside in old");
    }
    try (var node = new PluginHost(PluginHost.in(root.resolve("old")))) {
      assertThat(node.start(OWN).reply()).isEqualTo(List.of("state", "two"));
    }
  }

  @Test
  void theFingerprintOutlastsARestartAndAMoveButNoCopy() throws Exception {
    long original = fingerprintOf(root.resolve("a"));
    assertThat(fingerprintOf(root.resolve("a"))).isEqualTo(original);
    Files.move(root.resolve("a"), root.resolve("b"));
    assertThat(fingerprintOf(root.resolve("b"))).isEqualTo(original);

    copy(root.resolve("b"), root.resolve("copy"));
    delete(root.resolve("b"));
    copy(root.resolve("copy"), root.resolve("b"));

    assertThat(fingerprintOf(root.resolve("copy"))).isNotEqualTo(original);
    assertThat(fingerprintOf(root.resolve("b"))).isNotEqualTo(original);
  }

  @Test
  void aRunningPluginReportsTheFingerprintThatItsNextStartWillFind() throws Exception {
    long reported;
    try (var node = new PluginHost(PluginHost.in(root))) {
      fill(node);
      long before = examine(node).fingerprint();
      Path lock = root.resolve("journal/lock");
      // A change time has the grain of the kernel's tick.
      await()
          .until(
              () -> {
                Files.setPosixFilePermissions(lock, Files.getPosixFilePermissions(lock));
                return examine(node).fingerprint() != before;
              });
      reported = examine(node).fingerprint();
    }

    assertThat(fingerprintOf(root)).isEqualTo(reported);
  }

  @ParameterizedTest
  @EnumSource(names = "SUCCEED", mode = EnumSource.Mode.EXCLUDE)
  void afterAFailedSyncTheJournalResumesWithAllThatItAcknowledged(Outcome error) throws Exception {
    var journal = new MemoryDisk("journal");
    var snapshots = new MemoryDisk("snapshots");
    var disks =
        DiskSetup.create(
            path -> (path.endsWith("journal") ? journal : snapshots).mount(),
            new Random(1)::nextLong);
    Object recovered;
    try (var node = new PluginHost(PluginHost.in(root), disks)) {
      var client = node.start("a").recovered();
      var bystander = node.start("b").recovered();
      client.ask(new Persist("one"));
      journal.setFaults((operation, file) -> operation == Operation.SYNC ? error : Outcome.SUCCEED);
      assertThat(client.ask(new Persist("two"))).isInstanceOf(IOException.class);
      assertThat(examine(node).failure()).isPresent();
      assertThat(examine(node).damage()).isEmpty();

      journal.setFaults(Faults.NONE);
      assertThat(examine(node).failure()).isEmpty();
      assertThat(bystander.ask(new Persist("three"))).isEqualTo(1L);
      recovered = node.start("a").reply();
    }

    journal.cutPower(new Random(1));
    try (var node = new PluginHost(PluginHost.in(root), disks)) {
      assertThat(recovered).isIn(List.of("one"), List.of("one", "two"));
      assertThat(node.start("a").reply()).isEqualTo(recovered);
      assertThat(node.start("b").reply()).isEqualTo(List.of("three"));
    }
  }

  private static void fill(PluginHost node) throws Exception {
    var client = node.start(OWN).recovered();
    client.ask(new Persist("one"));
    client.ask(new Save("state"));
    client.ask(new Persist("two"));
  }

  private static long fingerprintOf(Path data) throws Exception {
    try (var node = new PluginHost(PluginHost.in(data))) {
      node.start(OWN).recovered().ask(new Persist("x"));
      return examine(node).fingerprint();
    }
  }

  private static Directories directories(PluginHost node) {
    return new Directories(node.system, "synod.journal", "synod.snapshot-store");
  }

  private static Directories.Report examine(PluginHost node) throws Exception {
    return directories(node).examine().toCompletableFuture().get(30, TimeUnit.SECONDS);
  }

  private static void setAside(PluginHost node) throws Exception {
    directories(node).setAside("old").toCompletableFuture().get(30, TimeUnit.SECONDS);
  }

  private static void copy(Path from, Path to) throws IOException {
    try (var files = Files.walk(from)) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(from.relativize(file)), COPY_ATTRIBUTES);
      }
    }
  }

  private static void delete(Path tree) throws IOException {
    try (var files = Files.walk(tree)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
