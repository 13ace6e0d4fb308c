package dev.synod.internal.membership;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static dev.synod.fixture.Cast.VOTERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.fixture.Cast;
import dev.synod.internal.membership.RosterMachine.Change;
import dev.synod.internal.membership.RosterMachine.CommitVoters;
import dev.synod.internal.membership.RosterMachine.Delete;
import dev.synod.internal.membership.RosterMachine.FinishChange;
import dev.synod.internal.membership.RosterMachine.ProposeVoters;
import dev.synod.internal.membership.RosterMachine.Register;
import dev.synod.machine.Applied;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RosterMachineTest {
  private static final Configuration TARGET = Cast.WITHOUT_C;
  private static final Configuration RIVAL = new Configuration(1, List.of(A, C));

  private Roster roster = Roster.founding(VOTERS.voters());
  private final RosterMachine machine = new RosterMachine(roster);

  @Test
  void theClusterIdDependsOnTheFoundersDisksAndNotOnTheirOrder() {
    assertThat(Roster.founding(List.of(C, B, A))).isEqualTo(roster);
    assertThat(Roster.founding(List.of(A, B, new ProcessId("c", 99))).cluster())
        .isNotEqualTo(roster.cluster());
  }

  @Test
  void aChangeIsProposedCommittedAndFinished() {
    accepts(new ProposeVoters(TARGET, Map.of("b", "b:2", "c", "c:2")));
    assertThat(roster.inForce()).containsExactly(VOTERS);
    accepts(new CommitVoters(TARGET));
    assertThat(roster.inForce()).containsExactly(VOTERS, TARGET);
    assertThat(roster.members()).contains(C);
    accepts(new FinishChange(1));
    assertThat(roster.members()).containsExactly(A, B);
    assertThat(roster.addresses()).containsOnlyKeys("b");
    assertThat(new RosterMachine(roster).emptyState()).isEqualTo(machine.emptyState());
  }

  @Test
  void aProposalReplacesOneThatIsNotCommitted() {
    accepts(new ProposeVoters(RIVAL, Map.of()));
    accepts(new ProposeVoters(TARGET, Map.of()));
    refuses(new CommitVoters(RIVAL));
    accepts(new CommitVoters(TARGET));
  }

  @Test
  void thereIsOneChangeAtATimeAndNoStepIsTakenTwice() {
    var second = new ProposeVoters(new Configuration(2, List.of(A)), Map.of());
    refuses(second, new CommitVoters(TARGET), new FinishChange(0));
    accepts(new ProposeVoters(TARGET, Map.of()));
    accepts(new CommitVoters(TARGET));
    refuses(second, new CommitVoters(TARGET), new FinishChange(0));
    accepts(new FinishChange(1));
    refuses(new FinishChange(1), new ProposeVoters(RIVAL, Map.of()));
    accepts(second);
  }

  @Test
  void aGroupStartsWithTheLatestCommittedVotersAndKeepsThatStart() {
    accepts(new ProposeVoters(TARGET, Map.of()));
    accepts(new Register("early", 0));
    accepts(new CommitVoters(TARGET));
    accepts(new Register("late", 0));
    refuses(new Register("early", 0));
    assertThat(roster.firstConfigurationOf("early")).isEqualTo(VOTERS);
    assertThat(roster.firstConfigurationOf("late")).isEqualTo(TARGET);
  }

  @Test
  void groupsAreLimited() {
    IntStream.range(roster.groups().size(), Roster.MAX_GROUPS)
        .forEach(group -> accepts(new Register("group-" + group, 0)));
    refuses(new Register("one-more", 0));
  }

  @Test
  void aNameThatIsUsedAgainGetsAnotherIdWhichNoLateRequestTouches() {
    accepts(new Register("tenant", 0));
    assertThat(roster.idOf("tenant")).contains("tenant");
    accepts(new Delete("tenant"));
    refuses(new Register("tenant", 0), new Delete("tenant"));
    accepts(new Register("tenant", 1));
    refuses(new Register("tenant", 1), new Delete("tenant"));
    assertThat(roster.idOf("tenant")).isPresent().isNotEqualTo(Optional.of("tenant"));
    assertThat(roster.machines()).containsExactly("tenant");
  }

  @Test
  void builtInGroupsAreNotDeleted() {
    roster.groups().keySet().forEach(id -> refuses(new Delete(id)));
  }

  @Test
  void everyRosterKnowsWhichGroupsWereDeletedByThenAndNoneGrowsWithThem() {
    var random = new Random(1);
    var names = List.of("a", "a b", "a-1", "a1", "ab", "b");
    var live = new TreeMap<String, String>();
    var deletedAt = new HashMap<String, Long>();
    var history = new ArrayList<Roster>();
    for (int step = 0; step < 3 * Roster.MAX_GROUPS; step++) {
      String name = names.get(random.nextInt(names.size()));
      String id = live.remove(name);
      if (id == null) {
        accepts(new Register(name, roster.deletions()));
        live.put(name, roster.idOf(name).orElseThrow());
        assertThat(deletedAt.put(live.get(name), Long.MAX_VALUE)).isNull();
      } else {
        accepts(new Delete(id));
        deletedAt.put(id, roster.version());
      }
      assertThat(roster.machines()).containsExactlyElementsOf(live.keySet());
      assertThat(roster.idOf(name)).isEqualTo(Optional.ofNullable(live.get(name)));
      if (step % 100 == 0) {
        history.add(roster);
      }
    }
    for (Roster then : history) {
      assertThat(deletedAt.keySet())
          .allMatch(id -> then.hasDeleted(id) == (deletedAt.get(id) <= then.version()));
    }
  }

  private void accepts(Change change) {
    Applied<Roster, Long> applied = machine.apply(roster, change);
    assertThat(applied.reply()).isEqualTo(roster.version() + 1);
    roster = applied.state();
  }

  private void refuses(Change... changes) {
    for (Change change : changes) {
      assertThat(machine.apply(roster, change))
          .isEqualTo(Applied.of(roster, RosterMachine.REFUSED));
    }
  }
}
