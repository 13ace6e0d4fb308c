package dev.synod.cluster.internal.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackupFileTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"x", "SYNOD", "synod.voters { a = \"127.0.0.1:1\" }"})
  void aFileThatIsNoBackupIsNotReplaced(String contents) throws IOException {
    Path file = Files.writeString(directory.resolve("precious"), contents);

    assertThatThrownBy(() -> new BackupFile.Writer(file)).hasMessageContaining("is not a backup");
    assertThat(directory.toFile().list()).containsExactly("precious");
    assertThat(file).hasContent(contents);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "SYNODBAK, cut short"})
  void anEmptyFileOrABackupMayBe(String contents) throws IOException {
    Path file = Files.writeString(directory.resolve("old"), contents);

    new BackupFile.Writer(file).close();

    assertThat(file).hasContent(contents);
  }
}
