package dev.synod.cluster;

import static dev.synod.cluster.Nodes.TIMEOUT;
import static dev.synod.cluster.Nodes.eventually;
import static dev.synod.cluster.Nodes.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.machine.NotAppliedException;
import dev.synod.status.NodeStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.remote.artery.tcp.ConfigSSLEngineProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

class TlsTest {
  private static final String PASSWORD = "only-for-this-test";

  @TempDir Path root;

  @Test
  void votersAgreeOverMutualTlsAndANodeWithoutTheCertificateIsKeptOut() throws Exception {
    Path members = keyStore("members");
    Path stranger = keyStore("stranger");
    var key = DecisionKey.create(String.class, "region");
    try (var nodes = new Nodes(root, tls(members, members), "a", "b", "c")) {
      // It trusts the voters, so only their check of its certificate can keep it out.
      nodes.start("stranger", tls(stranger, members));
      nodes.startVoters().leader();

      assertThatThrownBy(
              () -> result(nodes.synod("stranger").decide(key, "theirs", Duration.ofSeconds(2))))
          .hasCauseInstanceOf(NotAppliedException.class);
      assertThat(nodes.synod("stranger").status().clusterId()).isEmpty();
      nodes.stop("stranger");
      assertThat(result(nodes.start("client").synod("client").decide(key, "ours", TIMEOUT)))
          .isEqualTo("ours");
      nodes.awaitRoutes(NodeStatus.Route.LINK);
    }
  }

  /** Refuses the peer of every session that Netty asks about, and of none that Artery does. */
  public static final class RefusesTheLink extends ConfigSSLEngineProvider {
    static final AtomicInteger REFUSALS = new AtomicInteger();

    public RefusesTheLink(ActorSystem system) {
      super(system);
    }

    @Override
    public Option<Throwable> verifyServerSession(String hostname, SSLSession session) {
      if (StackWalker.getInstance()
          .walk(frames -> frames.noneMatch(frame -> frame.getClassName().contains("netty")))) {
        return Option.empty();
      }
      REFUSALS.incrementAndGet();
      return Option.apply(new SSLException("Refused"));
    }
  }

  @Test
  @Tag("long")
  void theHostsOwnProviderHasTheLastWordAndArteryCarriesWhatItRefuses() throws Exception {
    Path members = keyStore("members");
    String provider =
        "pekko.remote.artery.ssl.ssl-engine-provider = \"%s\""
            .formatted(RefusesTheLink.class.getName());
    try (var nodes =
        new Nodes(root, tls(members, members) + provider, "a").start("a").start("client")) {
      eventually().until(() -> RefusesTheLink.REFUSALS.get() > 2);

      assertThat(nodes.synod("client").status().routes())
          .containsEntry("a", NodeStatus.Route.ARTERY);
      assertThat(
              result(
                  nodes
                      .synod("client")
                      .decide(DecisionKey.create(String.class, "region"), "ours", TIMEOUT)))
          .isEqualTo("ours");
    }
  }

  private static String tls(Path keys, Path trusted) {
    return """
    pekko.remote.artery.transport = tls-tcp
    pekko.remote.artery.ssl.config-ssl-engine {
      key-store = "%s", trust-store = "%s"
      key-store-password = %s, key-password = %s, trust-store-password = %s
      protocol = TLSv1.3, enabled-algorithms = [TLS_AES_128_GCM_SHA256]
    }
    """
        .formatted(keys, trusted, PASSWORD, PASSWORD, PASSWORD);
  }

  private Path keyStore(String name) throws IOException, InterruptedException {
    Path store = root.resolve(name + ".p12");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=" + name,
                "-storepass",
                PASSWORD,
                "-keystore",
                store.toString())
            .redirectErrorStream(true)
            .start();
    byte[] output = keytool.getInputStream().readAllBytes();
    assertThat(keytool.waitFor()).as(new String(output, UTF_8)).isZero();
    return store;
  }
}
