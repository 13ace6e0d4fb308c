package dev.synod.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.internal.config.SynodSettings;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  private static final Config GOOD =
      ConfigFactory.parseString(
          """
          synod { node-id = a, data-dir = data, voters { a = "h:1", b = "h:2", c = "h:3" } }
          """);

  private static SynodSettings read(String overrides) {
    return SynodSettings.from(
        ConfigFactory.load(ConfigFactory.parseString(overrides).withFallback(GOOD)),
        "shop",
        SettingsTest.class.getClassLoader());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          synod.voters = null                          | synod.voters           | It is not set
          synod.voters { a = null, b = null, c = null }| synod.voters           | It is empty
          synod.voters = ["h:1"]                       | synod.voters           | not a block
          synod.voters = "a=h:1"                       | synod.voters           | not a block
          synod.voters.c = "H:1"                       | synod.voters.c         | Voter a is at
          synod.voters.c = h                           | synod.voters.c         | a host and a port
          synod.voters.c = 17355                       | synod.voters.c         | a host and a port
          synod.voters.c = "h:70000"                   | synod.voters.c         | 1 to 65535
          synod.voters.node.4 = "h:4"                  | synod.voters.node      | has a dot
          synod.voters."d/e" = "h:4"                   | synod.voters.d/e       | not a node id
          synod.voters."c " = "h:4"                    | synod.voters.c         | listed twice
          synod.node-id = A                            | synod.node-id          | [a, b, c]
          synod.node-id = ""                           | synod.node-id          | leave the key out
          synod.data-dir = null                        | synod.data-dir         | durable local disk
          synod.data-dir = " "                         | synod.data-dir         | durable local disk
          synod.data-dir = "~/synod"                   | synod.data-dir         | full path
          synod.data-dir = "$HOME/synod"               | synod.data-dir         | outside the quotes
          synod.data-dir = "/data/${POD}"              | synod.data-dir         | outside the quotes
          synod.data-dir = "%APPDATA%/synod"           | synod.data-dir         | outside the quotes
          synod.data-dir = 'data'                      | synod.data-dir         | straight double quotes
          synod.data-dir = “data”                      | synod.data-dir         | straight double quotes
          synod.data-dir = "donn\uFFFDes"              | synod.data-dir         | UTF-8
          synod.journal-plugin = jdbc-journal          | synod.journal-plugin   | class path
          synod.snapshot-plugin = "a..b"               | synod.snapshot-plugin  | class path
          synod.nodeId = a                             | synod.nodeId           | node-id
          synod.journal.segmentsize = 1MiB             | synod.journal.segmentsize | segment-size
          synod.max-batch-size = 256KiB                | synod.max-batch-size   | maximum-frame-size
          synod.suspect-after = 200ms                  | synod.suspect-after    | at least twice
          synod.hand-over-timeout = -1s                | synod.hand-over-timeout | 0s or more
          pekko.remote.artery.enabled = off            | artery.enabled         | Set it to on
          pekko.remote.artery.untrusted-mode = on      | trusted-selection-paths | /system/synod-link
          """)
  void aBadSettingIsRefusedWithItsKeyAndRemedy(String setting, String key, String remedy) {
    assertThatThrownBy(() -> read(setting)).hasMessageContainingAll(key, remedy);
  }

  @Test
  void idsMayBeNumbersAndAddressesMayBePekkos() {
    SynodSettings settings =
        read("synod { node-id = 01, voters { 01 = \" pekko://shop@h:9\", b = null, c = null } }");

    assertThat(settings.nodeId()).contains("01");
    assertThat(settings.voters()).isEqualTo(Map.of("01", "h:9", "a", "h:1"));
  }

  @Test
  void aClientNeedsNoDirectory() {
    assertThat(read("synod { node-id = null, data-dir = null }").journalDirectory()).isEmpty();
  }

  @Test
  void aLargerFrameAllowsLargerBatches() {
    SynodSettings settings =
        read(
            "synod.max-batch-size = 1000KiB, pekko.remote.artery.advanced.maximum-frame-size = 1MiB");

    assertThat(settings.tuning().maxBatchBytes()).isEqualTo(1000 * 1024);
  }
}
