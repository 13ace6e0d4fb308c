package dev.synod.internal.builtin.singleton;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.testkit.typed.javadsl.BehaviorTestKit;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LeaseGuardTest {
  private final List<Object> taken = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withoutTheLeaseAMessageOrASignalOnlyStopsIt(boolean signal) {
    var holds = new AtomicBoolean(true);
    var actor =
        BehaviorTestKit.create(
            LeaseGuard.around(
                Behaviors.receive((context, message) -> take(message), (context, any) -> take(any)),
                holds::get));
    var death = new Terminated(actor.getRef().unsafeUpcast());
    Runnable deliver = signal ? () -> actor.signal(death) : () -> actor.run("work");
    deliver.run();

    holds.set(false);
    deliver.run();

    assertThat(actor.isAlive()).isFalse();
    assertThat(taken).filteredOn(each -> !(each instanceof PostStop)).hasSize(1);
  }

  private Behavior<Object> take(Object input) {
    taken.add(input);
    return Behaviors.same();
  }
}
