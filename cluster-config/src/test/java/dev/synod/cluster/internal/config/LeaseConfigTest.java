package dev.synod.cluster.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LeaseConfigTest {
  @ParameterizedTest
  @ValueSource(strings = {"0", "0s", "\"\""})
  void anIntervalThatIsLeftOpenFollowsTheTimeout(String interval) {
    Config config =
        ConfigFactory.parseString("synod.lease.heartbeat-interval = " + interval)
            .withFallback(ConfigFactory.defaultReference());

    assertThat(LeaseConfig.lease(config).interval()).hasSeconds(1);
  }
}
