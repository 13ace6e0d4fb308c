package dev.synod.app.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.app.example.Seats.Command;
import dev.synod.app.example.Seats.Reply;
import dev.synod.app.example.Seats.Reserve;
import dev.synod.app.example.Seats.Reserved;
import dev.synod.cluster.Synod;
import dev.synod.machine.MachineDeletedException;
import dev.synod.machine.MachineFamily;
import dev.synod.machine.MachineRef;
import dev.synod.testkit.TestCluster;
import dev.synod.testkit.WithSynod;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.Done;
import org.apache.pekko.stream.javadsl.Sink;
import org.junit.jupiter.api.Test;

class TenantsTest {
  private final Duration timeout = Duration.ofSeconds(30);

  private static MachineFamily<Command, Reply> hallsOn(Synod synod) {
    return synod.register("hall-", name -> new Seats());
  }

  @Test
  @WithSynod(voters = 3, config = "include required(classpath(\"seats.conf\"))")
  void aClientCreatesCallsAndDeletesATenant(TestCluster cluster) {
    cluster.onEachNode(TenantsTest::hallsOn);
    Synod synod = cluster.client();
    MachineFamily<Command, Reply> halls = hallsOn(synod);

    MachineRef<Command, Reply> hall = halls.init("hall-17");
    CompletionStage<Reply> seat = hall.ask(new Reserve("Ada"), timeout);
    assertThat(result(seat)).isEqualTo(new Reserved(1));
    assertThat(result(synod.machines(timeout))).containsExactly("hall-17");
    var reading =
        hall.events(Object.class, 0).runWith(Sink.ignore(), cluster.system(TestCluster.CLIENT));

    CompletionStage<Done> gone = synod.delete("hall-17", timeout);
    result(gone);
    assertThatThrownBy(() -> result(reading)).hasCauseInstanceOf(MachineDeletedException.class);
    assertThat(result(halls.find("hall-17", timeout))).isEmpty();
    assertThat(result(halls.init("hall-17").ask(new Reserve("Bo"), timeout)))
        .isEqualTo(new Reserved(1));
    assertThatThrownBy(() -> result(hall.ask(new Reserve("Cy"), timeout)))
        .hasCauseInstanceOf(MachineDeletedException.class);
  }

  private static <T> T result(CompletionStage<T> call) {
    return call.toCompletableFuture().orTimeout(60, TimeUnit.SECONDS).join();
  }
}
