package dev.synod.internal.builtin.singleton;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.builtin.lease.LeaseReply.Holding;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.pekko.actor.testkit.typed.javadsl.TestInbox;
import org.apache.pekko.actor.typed.ActorRef;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemoteHolderTest implements Contacts {
  private static final long TIMEOUT = 1000;

  private final Map<String, ActorRef<Object>> managers =
      Map.of("old", TestInbox.create("old").getRef(), "new", TestInbox.create("new").getRef());
  private long now;

  /** A repair that gives up writes can lower either number. */
  @ParameterizedTest
  @CsvSource({"8, 60", "8, 40", "7, 50", "3, 60", "3, 40"})
  void theLatestReadingCountsWhateverItsNumbers(long token, long renewal) {
    var holder = new RemoteHolder(this, () -> now);
    holder.see(holding(7, 50), "old");

    for (int later = 0; later < 3; later++) {
      now += TIMEOUT;
      assertThat(holder.ifAlive()).isNull();
      holder.see(holding(token, renewal + later), "new");
      assertThat(holder.ifAlive()).isSameAs(resolve("new"));
    }
  }

  private static Holding holding(long token, long renewal) {
    return new Holding("one", token, renewal, TIMEOUT, Optional.empty());
  }

  @Override
  public String of(ActorRef<Object> actor) {
    return actor.path().name();
  }

  @Override
  public ActorRef<Object> resolve(String contact) {
    return Objects.requireNonNull(managers.get(contact));
  }
}
