package dev.synod.internal.builtin.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.Complain;
import dev.synod.internal.builtin.lease.LeaseCommand.End;
import dev.synod.internal.builtin.lease.LeaseCommand.Evict;
import dev.synod.internal.builtin.lease.LeaseCommand.Inspect;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.internal.builtin.lease.LeaseCommand.Withdraw;
import dev.synod.internal.builtin.lease.LeaseMachine.Grant;
import dev.synod.internal.builtin.lease.LeaseMachine.Table;
import dev.synod.internal.builtin.lease.LeaseReply.Receipt;
import dev.synod.internal.builtin.lease.LeaseReply.Standings;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EvictionsTest {
  private final LeaseMachine machine = new LeaseMachine();
  private Table table = machine.emptyState();
  private long sequence;

  @Test
  void aMemberIsEvictedOnlyWhileItHoldsNothingAndThenGetsNothing() {
    join("ann");
    acquire("bob", "shard");

    apply(new Evict("bob", "ann"));
    assertThat(table.evicted()).isEmpty();
    apply(new End("bob".hashCode()));
    apply(new Evict("bob", "ann"));

    assertThat(standingsOf("bob").gone()).containsExactly("bob");
    assertThat(acquire("bob", "shard")).isFalse();
    assertThat(acquire("bob", Evictions.leaseOf("bob"))).isFalse();
  }

  @Test
  void aMemberThatIsNotPresentEvictsNobody() {
    apply(new Evict("bob", "ann"));

    assertThat(table.evicted()).isEmpty();
  }

  @Test
  void ofTwoThatOfferToGoOnlyTheFirstDoesAndIsGoneWithItsLastLease() {
    join("ann");
    join("bob");
    apply(new Withdraw("bob"));
    assertThat(table.evicted()).isEmpty();

    apply(new Complain("ann", List.of("bob")));
    apply(new Withdraw("bob"));
    apply(new Withdraw("ann"));

    assertThat(table.evicted()).containsExactly("bob");
    assertThat(standingsOf("bob").gone()).isEmpty();
    apply(new End("bob".hashCode()));
    assertThat(standingsOf("bob").gone()).containsExactly("bob");
  }

  @Test
  void onlyTheLatestEvictionsAreKept() {
    join("ann");

    IntStream.rangeClosed(0, Evictions.KEPT).forEach(n -> apply(new Evict("m" + n, "ann")));

    assertThat(table.evicted()).hasSize(Evictions.KEPT).startsWith("m1");
  }

  /** One replica may start from a snapshot of format 1, while another replays the log behind it. */
  @Test
  void anAcquireOfFormatOneLeadsToTheGrantThatItsSnapshotHas() {
    apply(new Acquire(new Renew(1, 2, 3), "x", 4, Optional.empty()));

    assertThat(table.grants())
        .containsEntry("x", new Grant(1, 4, 2, 0, Optional.empty(), List.of()));
  }

  private void join(String member) {
    assertThat(acquire(member, Evictions.leaseOf(member))).isTrue();
  }

  private boolean acquire(String member, String name) {
    var renew = new Renew(member.hashCode(), ++sequence, 1);
    var holder = Optional.of(new Holder("node", "", member));
    return ((Receipt) apply(new Acquire(renew, name, sequence, holder))).token() > 0;
  }

  private Standings standingsOf(String member) {
    return (Standings) machine.query(table, new Inspect(List.of(member)));
  }

  private LeaseReply apply(LeaseCommand command) {
    var applied = machine.apply(table, command);
    table = applied.state();
    return applied.reply();
  }
}
