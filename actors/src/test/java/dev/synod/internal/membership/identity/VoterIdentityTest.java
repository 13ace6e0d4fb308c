package dev.synod.internal.membership.identity;

import static dev.synod.fixture.Cast.A;
import static dev.synod.fixture.Cast.B;
import static dev.synod.fixture.Cast.C;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.membership.Roster;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class VoterIdentityTest {
  @Test
  void aRemovedVoterKeepsItsOwnMarkAndThoseOfTheMembers() {
    var own = new DiskGeneration(A, 9, 1);
    var later = new DiskGeneration(B, 5, 1);
    var identity =
        new VoterIdentity(
            1,
            A.disk(),
            Optional.of(Roster.founding(List.of(B))),
            true,
            List.of(own, new DiskGeneration(B, 4, 1), new DiskGeneration(C, 2, 1)),
            0,
            "",
            false,
            Optional.empty(),
            Optional.empty(),
            0);
    assertThat(identity.generationsWith(A, List.of(later, new DiskGeneration(A, 3, 2))))
        .containsExactly(own, later);
  }
}
