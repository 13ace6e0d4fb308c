package dev.synod.testkit.internal.runtime;

import static dev.synod.testkit.internal.runtime.Fixtures.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import dev.synod.journal.internal.disk.Faults.Operation;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.testkit.internal.runtime.SimulatedProcess.Crash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.persistence.AbstractPersistentActor;
import org.apache.pekko.persistence.RuntimePluginConfig;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StorageTest {
  private final List<String> durable = new ArrayList<>();
  private Simulation simulation;
  private SimulatedProcess process;
  private ActorRef<String> ledger;

  @BeforeEach
  void storeAb() {
    storeAb(0);
  }

  @Test
  void eventsAndSnapshotsSurviveAPowerCut() {
    append("cdefghijklmnopqrstuvwxyz");
    assertThat(restart()).containsExactly("abcdefghijklmnopqrstuvwxyz");
    assertThat(simulation.trace().toText()).contains("sync snapshots/");
    assertThat(simulation.failures()).isEmpty();
  }

  @Test
  void aCrashBeforeTheSyncKeepsOrLosesTheWriteAndNeverAcknowledgesIt() {
    Set<String> recovered = new HashSet<>();
    for (int seed = 0; seed < 20; seed++) {
      storeAb(seed);
      process
          .disk()
          .intercept(
              (operation, file) -> {
                if (operation == Operation.SYNC) {
                  process.crash(Crash.POWER_CUT);
                }
                return Outcome.SUCCEED;
              });
      assertThat(append("c")).isEmpty();
      assertThat(simulation.counters().get("crash during a disk operation")).isEqualTo(1);
      assertThat(simulation.failures()).isEmpty();
      recovered.addAll(restart());
    }
    assertThat(recovered).containsExactlyInAnyOrder("ab", "abc");
  }

  @Test
  void aFailedWriteIsReportedAndLost() {
    failEvery(Operation.WRITE, Outcome.FAIL);
    assertThat(append("c")).isEmpty();
    assertThat(simulation.failures()).isNotEmpty();
    assertThat(restart()).containsExactly("ab");
  }

  @Test
  void aSyncCanFailYetLand() {
    failEvery(Operation.SYNC, Outcome.FAIL_YET_LAND);
    assertThat(append("c")).isEmpty();
    assertThat(restart()).containsExactly("abc");
  }

  @Test
  void aFullDiskRefusesToGrow() {
    process.disk().setFull(true);
    long used = process.disk().bytesUsed();
    ledger.tell("c".repeat(100_000));
    assertThat(append("")).isEmpty();
    assertThat(process.disk().bytesUsed()).isLessThanOrEqualTo(used);
    process.disk().setFull(false);
    assertThat(restart()).containsExactly("ab");
  }

  @Test
  void aSlowSyncDelaysTheAcknowledgement() {
    process.disk().setFaults(new DiskFaults(SECOND, 0, 0));
    durable.clear();
    ledger.tell("c");
    assertThat(simulation.runUntil(() -> !durable.isEmpty(), Duration.ofMillis(99))).isFalse();
    assertThat(simulation.runUntil(() -> !durable.isEmpty(), SECOND)).isTrue();
  }

  @Test
  void aWipedDiskIsEmptyAndAnOldCopyIsOld() {
    var backup = process.disk().backUp();
    append("c");
    process.crash(Crash.KILL);
    process.disk().wipe();
    assertThat(restart()).containsExactly("");
    process.crash(Crash.KILL);
    process.disk().restore(backup);
    assertThat(restart()).containsExactly("ab");
  }

  @Test
  void aFlippedBitInAnyFrameStopsRecovery() {
    for (int seed = 0; seed < 20; seed++) {
      storeAb(seed);
      append("cde");
      process.crash(Crash.POWER_CUT);
      assertThat(process.disk().flipJournalBit()).isTrue();
      assertThat(restart()).as("seed %d", seed).isEmpty();
      assertThat(simulation.failures()).isNotEmpty();
    }
  }

  @Test
  void aClassicPersistentActorReplaysTheSameJournal() {
    process.crash(Crash.POWER_CUT);
    Incarnation home = process.start();
    List<String> replayed = new ArrayList<>();
    home.spawn(
        Behaviors.setup(
            context -> {
              Adapter.actorOf(context, reader(home, replayed));
              return Behaviors.empty();
            }),
        "parent",
        Lane.PROTOCOL);
    simulation.runFor(SECOND);
    assertThat(replayed).containsExactly("a", "b");
  }

  private void storeAb(long seed) {
    simulation = Fixtures.begin(seed, true);
    process = simulation.addProcess("a");
    restart();
    assertThat(append("ab")).containsExactly("a", "ab");
  }

  private void failEvery(Operation failing, Outcome outcome) {
    process.disk().intercept((operation, file) -> operation == failing ? outcome : Outcome.SUCCEED);
  }

  /** Returns what the ledger recovered, if it did. */
  private List<String> restart() {
    process.crash(Crash.POWER_CUT);
    process.disk().intercept((operation, file) -> Outcome.SUCCEED);
    Incarnation home = process.start();
    ledger = home.spawn(new Ledger(home, "ledger", durable::add), "ledger", Lane.PROTOCOL);
    return append("");
  }

  /** Appends each letter, and returns the texts that were acknowledged. */
  private List<String> append(String letters) {
    durable.clear();
    letters.chars().mapToObj(Character::toString).forEach(ledger::tell);
    simulation.runFor(SECOND);
    return List.copyOf(durable);
  }

  /** Pekko's constructor asks for the plugins: captured variables are set by then, fields not. */
  private static Props reader(Incarnation home, List<String> replayed) {
    final class Reader extends AbstractPersistentActor implements RuntimePluginConfig {
      @Override
      public String persistenceId() {
        return "ledger";
      }

      @Override
      public Receive createReceiveRecover() {
        return receiveBuilder().match(String.class, replayed::add).build();
      }

      @Override
      public Receive createReceive() {
        return emptyBehavior();
      }

      @Override
      public String journalPluginId() {
        return home.journalPluginId();
      }

      @Override
      public String snapshotPluginId() {
        return home.snapshotPluginId();
      }

      @Override
      public Config journalPluginConfig() {
        return home.pluginConfig();
      }

      @Override
      public Config snapshotPluginConfig() {
        return home.pluginConfig();
      }
    }
    return Props.create(Reader.class, Reader::new);
  }
}
