package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.AuditState;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.paxos.Configuration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.Done;

/** What watches over a replica, as the replica sees it. These defaults trust the machine. */
interface Audit {
  /** For the built-in machines, whose code comes with the protocol. */
  Audit NONE = new Audit() {};

  default AuditState state() {
    return AuditState.INITIAL;
  }

  /** Whether the machine is to be given commands and queries. */
  default boolean follows() {
    return true;
  }

  /** Whether every slot is to be ignored, because the log will start over. */
  default boolean isRewinding() {
    return false;
  }

  default boolean mayAnswer() {
    return true;
  }

  /** Whether the log gives it callers, which it does not before its replay has been borne out. */
  default boolean isServing() {
    return true;
  }

  default boolean maySnapshot() {
    return true;
  }

  /** The slot's commands are about to be applied. */
  default void beforeCommands(long slot) {}

  /** The machine could not take one of them. */
  default void uponFailure(RunningMachine.Failure failure) {
    throw new IllegalStateException(failure.reason(), failure.cause());
  }

  /** The slot's commands have been applied, or passed over. Its audit records come next. */
  default void uponSlot(long slot, List<AuditRecord> records, Configuration voters) {}

  default void uponRestored(Snapshot snapshot, AuditState stored) {}

  /** A snapshot of the present state has been begun. */
  default void uponSnapshot() {}

  default void uponSnapshotFailed() {}

  /**
   * The node is about to stop. {@code checked} completes once the log has a digest of the state.
   */
  default void uponLeaving(CompletableFuture<Done> checked) {
    checked.complete(Done.done());
  }

  /** Whatever was offered to the log may have been lost. */
  default void uponNewLeader() {}

  default void uponTick() {}

  /** Follows each piece of work, once the replica has replayed its own log. */
  default void settle() {}
}
