package dev.synod.internal.builtin.lease;

import dev.synod.internal.builtin.lease.LeaseMachine.StoredSession;
import dev.synod.internal.builtin.lease.LeaseReply.Receipt;
import dev.synod.machine.NotAppliedException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;
import org.jspecify.annotations.Nullable;

/**
 * What the {@link LeaseKeeper} is told. A session or an owner's state in a message is only an
 * address: nobody but the keeper looks inside.
 */
sealed interface KeeperInput {

  /** Somebody waits for its result, so it is answered even if the keeper never reads it. */
  sealed interface Call<T> extends KeeperInput {
    CompletableFuture<T> result();

    /** Gives the answer of a node that has stopped, and so holds nothing. */
    void answerAfterStop(String reason);
  }

  /** A call that waits for the earlier ones of its owner. */
  sealed interface OwnerCall extends Call<Boolean> {
    LeaseOwner owner();

    long deadline();
  }

  record AcquireCall(
      LeaseOwner owner,
      @Nullable LossHandler onLost,
      long deadline,
      CompletableFuture<Boolean> result)
      implements OwnerCall {
    @Override
    public void answerAfterStop(String reason) {
      result.completeExceptionally(new NotAppliedException(reason));
    }
  }

  record ReleaseCall(LeaseOwner owner, long deadline, CompletableFuture<Boolean> result)
      implements OwnerCall {
    @Override
    public void answerAfterStop(String reason) {
      result.complete(true);
    }
  }

  record ReleaseAllCall(long deadline, CompletableFuture<Done> result) implements Call<Done> {
    @Override
    public void answerAfterStop(String reason) {
      result.complete(Done.done());
    }
  }

  /** Every session has ended, or the time for that is up. */
  record ReleaseAllOver(ReleaseAllCall call) implements KeeperInput {}

  record Stop(String reason) implements KeeperInput {}

  /**
   * How a command of a session went. It has a receipt or a failure.
   *
   * @param sent when the command was sent
   * @param caller the owner whose call waits for it
   */
  record Answered(
      LeaseSession session,
      LeaseCommand command,
      long sent,
      @Nullable OwnerState caller,
      @Nullable Receipt receipt,
      @Nullable Throwable failure)
      implements KeeperInput {}

  record RenewalDue(LeaseSession session) implements KeeperInput {}

  record DeadlineDue(LeaseSession session) implements KeeperInput {}

  record ReleaseDue(LeaseSession session, LeaseCommand.Release failed) implements KeeperInput {}

  /** The caller has heard of the grant that it has since lost. */
  record GrantAnnounced(OwnerState owner) implements KeeperInput {}

  record LossDue(OwnerState owner) implements KeeperInput {}

  /** The lost callback has a thread, and is about to run. */
  record LossAnnounced(OwnerState owner) implements KeeperInput {}

  /** The sessions of all nodes, as the replica on this voter now has them. */
  record Renewals(String voter, Map<Long, StoredSession> sessions) implements KeeperInput {}

  record ExpiryDue() implements KeeperInput {}
}
