package dev.synod.roster;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MemoryTest {
  @Test
  void aRemovedVoterKeepsItsOwnMarkAndThoseOfTheMembers() {
    var own = new Mark(A, 9, 1);
    var later = new Mark(B, 5, 1);
    var memory =
        new Memory(
            1,
            A.disk(),
            Optional.of(Roster.founding(List.of(B))),
            true,
            List.of(own, new Mark(B, 4, 1), new Mark(C, 2, 1)));
    assertThat(memory.marksWith(A, List.of(later, new Mark(A, 3, 2)))).containsExactly(own, later);
  }
}
