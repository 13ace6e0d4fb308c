package dev.synod.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.synod.journal.internal.PluginSettings;
import dev.synod.journal.internal.disk.Disk;
import dev.synod.journal.internal.disk.LocalDisk;
import dev.synod.journal.internal.log.Segments;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The lock and {@code kill -9}, with a real second process on a real disk. */
@Timeout(60)
class ProcessTest {
  private static final Segments.Limits LIMITS = new Segments.Limits(64 << 10, 2);
  private static final int MOST_WRITES = 5000;

  @TempDir Path dir;

  @Test
  void aLiveWriterKeepsOthersOutAndKillingItLosesNothing() throws Exception {
    Process writer = startWriter();
    try (var acknowledged = writer.inputReader(UTF_8)) {
      for (int nr = 1; nr <= 100; nr++) {
        assertThat(acknowledged.readLine()).isEqualTo(String.valueOf(nr));
      }
      assertThrows(StorageException.Locked.class, () -> journalIn(dir).lock());
      assertThrows(StorageException.Locked.class, () -> Inspection.of(dir));

      writer.toHandle().destroyForcibly();
      long last = 100 + acknowledged.lines().count();
      writer.waitFor();

      Closeable lock = journalIn(dir).lock();
      try (lock;
          var journal = Fixtures.open(journalIn(dir), LIMITS)) {
        long highest = journal.highestSequenceNr("a");
        assertThat(highest).isBetween(last, last + 1);
        assertThat(Fixtures.events(journal, "a").values())
            .containsExactlyElementsOf(
                LongStream.rangeClosed(1, highest).mapToObj(nr -> "event " + nr).toList());
      }
    } finally {
      writer.destroyForcibly();
    }
  }

  @Test
  void refusingASecondOpenerInThisProcessKeepsOtherProcessesOut() throws Exception {
    try (var node = new PluginHost(PluginHost.in(dir));
        var second = new PluginHost(PluginHost.in(dir.resolve(".")))) {
      node.start("a").recovered();
      assertThat(second.start("a").reply()).isInstanceOf(StorageException.Locked.class);
      assertThrows(StorageException.Locked.class, () -> journalIn(dir).lock());
      assertThrows(StorageException.Locked.class, () -> Inspection.of(dir));

      Process writer = startWriter();
      try (var output = writer.inputReader(UTF_8)) {
        assertThat(output.readLine()).contains("is in use by a running process");
      } finally {
        writer.destroyForcibly().waitFor();
      }
    }
  }

  private static Disk journalIn(Path dir) {
    return LocalDisk.writable(dir.resolve(PluginSettings.JOURNAL_DIRECTORY));
  }

  private Process startWriter() throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Writer.class.getName(),
            dir.toString())
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  /** Prints each sequence number once it is durable, and lives until its parent ends. */
  static final class Writer {
    public static void main(String[] args) throws IOException {
      Disk disk = journalIn(Path.of(args[0]));
      try (var unused = disk.lock();
          var journal = Fixtures.open(disk, LIMITS)) {
        for (int nr = 1; nr <= MOST_WRITES; nr++) {
          Fixtures.store(journal, "a", "event " + nr);
          System.out.println(nr);
        }
        System.in.readAllBytes();
      } catch (StorageException refusal) {
        System.out.println(refusal.getMessage());
      }
    }

    private Writer() {}
  }
}
