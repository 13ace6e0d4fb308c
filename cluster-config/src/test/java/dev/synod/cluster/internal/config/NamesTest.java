package dev.synod.cluster.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Random;
import org.apache.pekko.actor.AddressFromURIString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest {
  @ParameterizedTest
  @CsvSource({
    "orders-0:17355, orders-0:17355",
    "' orders-0 : 17355\t', orders-0:17355",
    "'\u00a0Orders.example.org:017355\u00a0', Orders.example.org:17355",
    "pekko://shop@10.0.0.1:1, 10.0.0.1:1",
    "pekko://shop@10.0.0.1:65535/, 10.0.0.1:65535",
    "shop@localhost:2551, localhost:2551",
    "tcp://localhost:2551, localhost:2551",
    "[fd00::1]:17355, [fd00::1]:17355"
  })
  void anAddressHasOneForm(String typed, String canonical) {
    assertThat(Names.address(typed, "shop")).isEqualTo(canonical);
  }

  @ParameterizedTest
  @CsvSource({
    "orders-0, not a host and a port",
    "orders-0:, not a host and a port",
    ":17355, not a host and a port",
    "orders-0:-1, not a host and a port",
    "fd00::1:17355, [fd00::1]:17355",
    "http://orders-0:17355, not a host and a port",
    "'a:1,b:2', not a host and a port",
    "orders-0:0, no usable port",
    "orders-0:65536, no usable port",
    "orders_0:17355, no usable host",
    "0.0.0.0:17355, no usable host",
    "[]:17355, no usable host",
    "orders?x:17355, no usable host",
    "pekko://other@orders-0:17355, same system name"
  })
  void aBadAddressIsRefusedWithItsCause(String typed, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Names.address(typed, "shop"))
        .withMessageContainingAll(typed, cause);
  }

  @Test
  void whateverIsAcceptedMeansTheSameToArteryAndIsCanonical() {
    var random = new Random(1);
    String[] pieces = {"a", "B", "1", ".", "-", "_", ":", "[", "]", "::1", "%", " ", "@", "/", "é"};
    int accepted = 0;
    for (int run = 0; run < 5_000; run++) {
      var typed = new StringBuilder();
      random.ints(1 + random.nextInt(5), 0, pieces.length).forEach(i -> typed.append(pieces[i]));
      String address;
      try {
        address = Names.address(typed + ":80", "shop");
      } catch (IllegalArgumentException refused) {
        continue;
      }
      accepted++;
      assertThat(Names.address(address, "shop")).isEqualTo(address);
      assertThat(AddressFromURIString.parse("pekko://shop@" + address))
          .isEqualTo(Names.arteryAddress(address, "shop"));
    }
    assertThat(accepted).isGreaterThan(100);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", "a b", "a/b", "a|b", "-a", "a.b", "a\nb", "é"})
  void aNodeIdIsAPlainName(String typed) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Names.nodeId(typed))
        .withMessageContaining("is not a node id");
  }
}
