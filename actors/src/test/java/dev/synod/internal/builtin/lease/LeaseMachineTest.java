package dev.synod.internal.builtin.lease;

import static dev.synod.internal.builtin.lease.LeaseMachine.NO_TOKEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.internal.builtin.lease.LeaseCommand.Acquire;
import dev.synod.internal.builtin.lease.LeaseCommand.End;
import dev.synod.internal.builtin.lease.LeaseCommand.Expire;
import dev.synod.internal.builtin.lease.LeaseCommand.Release;
import dev.synod.internal.builtin.lease.LeaseCommand.Renew;
import dev.synod.internal.builtin.lease.LeaseMachine.Table;
import dev.synod.internal.builtin.lease.LeaseReply.Receipt;
import dev.synod.internal.wire.SynodSerializer;
import java.io.NotSerializableException;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class LeaseMachineTest {
  private static final long ANN = 1;
  private static final long BOB = 2;
  private static final long ANNS_SESSION = 10;
  private static final long ANNS_NEXT_SESSION = 11;
  private static final long BOBS_SESSION = 20;

  private final LeaseMachine machine = new LeaseMachine();
  private Table table = machine.emptyState();
  private long bobsSequence;

  @Test
  void aLeaseIsRefusedToOthersUntilItsOwnerReleasesIt() {
    long first = apply(new Acquire(renew(ANNS_SESSION, 1), "x", ANN, Optional.empty())).token();
    apply(new Release(renew(BOBS_SESSION, ++bobsSequence), "x", BOB, 99));
    assertThat(bobAcquires("x")).isEqualTo(NO_TOKEN);

    apply(new Release(renew(ANNS_SESSION, 2), "x", ANN, 1));
    assertThat(bobAcquires("x")).isGreaterThan(first);
  }

  @Test
  void anExpiryIsVoidAfterALaterRenewal() {
    apply(new Acquire(renew(ANNS_SESSION, 1), "x", ANN, Optional.empty()));
    Expire early = expireLatest(ANNS_SESSION);
    apply(renew(ANNS_SESSION, 2));

    apply(early);
    assertThat(bobAcquires("x")).isEqualTo(NO_TOKEN);
    apply(expireLatest(ANNS_SESSION));
    assertThat(bobAcquires("x")).isPositive();
  }

  @Test
  void aSessionThatIsOpenedAgainSaysSoAndIgnoresItsOldExpiry() {
    long opened = apply(renew(ANNS_SESSION, 1)).opened();
    Expire expire = expireLatest(ANNS_SESSION);
    apply(expire);

    assertThat(apply(new Acquire(renew(ANNS_SESSION, 2), "x", ANN, Optional.empty())).opened())
        .isNotEqualTo(opened);
    apply(expire);
    assertThat(bobAcquires("x")).isEqualTo(NO_TOKEN);
  }

  @Test
  void anAcquireThatItsReleaseOvertookTakesNothing() {
    apply(new Release(renew(ANNS_SESSION, 2), "x", ANN, 1));

    assertThat(apply(new Acquire(renew(ANNS_SESSION, 1), "x", ANN, Optional.empty())).overtaken())
        .isTrue();
    assertThat(bobAcquires("x")).isPositive();
  }

  @Test
  void lateCommandsOfAnOwnersOldSessionLeaveItsNewGrantAlone() {
    long first = apply(new Acquire(renew(ANNS_SESSION, 1), "x", ANN, Optional.empty())).token();
    assertThat(apply(new Acquire(renew(ANNS_NEXT_SESSION, 4), "x", ANN, Optional.empty())).token())
        .isGreaterThan(first);

    apply(new Acquire(renew(ANNS_SESSION, 2), "x", ANN, Optional.empty()));
    apply(new Release(renew(ANNS_SESSION, 3), "x", ANN, 2));
    apply(expireLatest(ANNS_SESSION));
    assertThat(bobAcquires("x")).isEqualTo(NO_TOKEN);
  }

  @Test
  void freeLeasesTakeNoRoomAndTokensStillGrowAfterASnapshot() throws NotSerializableException {
    long highest = 0;
    for (int shard = 1; shard <= 100; shard++) {
      highest =
          apply(new Acquire(renew(ANNS_SESSION, shard), "shard-" + shard, ANN, Optional.empty()))
              .token();
    }
    restoreFromSnapshot();
    assertThat(bobAcquires("shard-1")).isEqualTo(NO_TOKEN);

    apply(new End(ANNS_SESSION));
    apply(expireLatest(BOBS_SESSION));
    restoreFromSnapshot();
    assertThat(table.grants()).isEmpty();
    assertThat(table.sessions()).isEmpty();
    assertThat(bobAcquires("shard-1")).isGreaterThan(highest);
  }

  private void restoreFromSnapshot() throws NotSerializableException {
    var serializer = new SynodSerializer();
    table = (Table) serializer.fromBinary(serializer.toBinary(table), serializer.manifest(table));
  }

  private long bobAcquires(String name) {
    return apply(new Acquire(renew(BOBS_SESSION, ++bobsSequence), name, BOB, Optional.empty()))
        .token();
  }

  private Expire expireLatest(long session) {
    return new Expire(session, table.sessions().get(session).renewal());
  }

  private static Renew renew(long session, long sequence) {
    return new Renew(session, sequence, 1);
  }

  private Receipt apply(LeaseCommand command) {
    var applied = machine.apply(table, command);
    table = applied.state();
    return (Receipt) applied.reply();
  }
}
