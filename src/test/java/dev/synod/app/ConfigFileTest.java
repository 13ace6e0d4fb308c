package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class ConfigFileTest {
  @TempDir private Path home;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "key = data, key = ${?SYNOD_ABSENT} | data",
        "key = data, other = elsewhere, key = ${?other} | elsewhere",
        "key = a, key = ${key}b, key = ${?SYNOD_ABSENT} | ab",
        "key = none, key = ${synod.journal-plugin} | synod.journal",
        "synod.journal-plugin = own, key = ${synod.journal-plugin} | own",
        "block { key = a }, block = ${?SYNOD_ABSENT}, key = ${block.key} | a"
      })
  void aKeyMayBeSetTwiceAndReferToOthers(String hocon, String value) throws IOException {
    Path path = Files.writeString(home.resolve("file.conf"), "synod.voters.a = x\n" + hocon);

    Config read = CommandLine.populateCommand(new ConfigFile(), "-c", path.toString()).read();

    assertThat(read.getString("key")).isEqualTo(value);
    assertThat(read.hasPath(ConfigFile.CANONICAL)).isFalse();
  }
}
