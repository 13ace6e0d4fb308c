package dev.synod.app.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.typesafe.config.ConfigFactory;
import dev.synod.app.example.Holds.Changed;
import dev.synod.app.example.Holds.Command;
import dev.synod.app.example.Holds.Expire;
import dev.synod.app.example.Holds.Hold;
import dev.synod.app.example.Holds.Pay;
import dev.synod.app.example.Holds.Reply;
import dev.synod.app.example.Holds.ShowHall;
import dev.synod.machine.Emitted;
import dev.synod.machine.MachineRef;
import dev.synod.testkit.RecordingContext;
import dev.synod.testkit.Simulator;
import dev.synod.testkit.TestCluster;
import dev.synod.testkit.WithSynod;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.pekko.stream.javadsl.Sink;
import org.junit.jupiter.api.Test;

class HoldsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @Test
  void aHoldSetsItsExpiry() {
    var holds = new Holds();
    var context = new RecordingContext<Command>(1, Instant.EPOCH);
    holds.apply(holds.emptyState(), new Hold("A1", Duration.ofMinutes(15)), context);

    assertThat(context.events()).containsExactly(new Changed("A1", true));
    assertThat(context.timers())
        .containsEntry(
            "A1", new RecordingContext.Scheduled<>(Instant.ofEpochSecond(900), new Expire("A1")));
  }

  @Test
  void theSimulatorReadsItsEventsAndFiresItsLongTimers() {
    Simulator.Report report =
        Simulator.<Holds.Hall, Command, Reply>of(
                Holds::new,
                random -> {
                  String seat = "A" + random.nextInt(8);
                  return random.nextInt(4) == 0
                      ? new Pay(seat)
                      : new Hold(seat, Duration.ofMinutes(15));
                })
            .withQueries(random -> new ShowHall())
            .withConfig(ConfigFactory.parseResources("seats.conf"))
            .check(6);

    assertThat(report.counts()).containsKeys("event read", "timer fired");
  }

  @Test
  @WithSynod(config = "include required(classpath(\"seats.conf\"))")
  void aClientFollowsTheHallAcrossARestartOfItsVoter(TestCluster cluster) {
    cluster.onEachNode(synod -> synod.init("holds", new Holds()));
    MachineRef<Command, Reply> holds = cluster.client().init("holds", new Holds());
    var system = cluster.system(TestCluster.CLIENT);
    holds.ask(new Hold("A1", Duration.ofDays(1)), PATIENCE).toCompletableFuture().join();

    var seats = SeatMap.of(holds).runWith(Sink.queue(), system);
    assertThat(seats.pull())
        .succeedsWithin(PATIENCE)
        .isEqualTo(Optional.of(new Changed("A1", true)));
    var ofAnotherType = holds.events(long.class, 0).runWith(Sink.head(), system);
    cluster.restart(cluster.voters().get(0));
    holds.ask(new Hold("A2", Duration.ofMillis(100)), PATIENCE).toCompletableFuture().join();
    for (boolean taken : List.of(true, false)) {
      assertThat(seats.pull())
          .succeedsWithin(PATIENCE)
          .isEqualTo(Optional.of(new Changed("A2", taken)));
    }

    assertThat(holds.lastOffset(PATIENCE)).succeedsWithin(PATIENCE).isEqualTo(3L);
    assertThat(
            holds.events(Object.class, 1).take(2).map(Emitted::offset).runWith(Sink.seq(), system))
        .succeedsWithin(PATIENCE)
        .isEqualTo(List.of(2L, 3L));
    assertThat(holds.events(Changed.class, 4).runWith(Sink.head(), system))
        .failsWithin(PATIENCE)
        .withThrowableOfType(ExecutionException.class)
        .withCauseInstanceOf(IllegalArgumentException.class);
    assertThatIllegalArgumentException().isThrownBy(() -> holds.events(Changed.class, -1));
    assertThat(ofAnotherType).isNotDone();
  }
}
