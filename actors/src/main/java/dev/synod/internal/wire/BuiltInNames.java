package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.builtin.decision.DecisionMachine;
import dev.synod.internal.builtin.keyvalue.Changed;
import dev.synod.internal.builtin.keyvalue.StoreCommand;
import dev.synod.internal.builtin.keyvalue.StorePiece;
import dev.synod.internal.builtin.keyvalue.StoreReply;
import dev.synod.internal.builtin.lease.LeaseCommand;
import dev.synod.internal.builtin.lease.LeaseMachine;
import dev.synod.internal.builtin.lease.LeaseReply;
import java.util.Map;

/** The part of the {@link Catalog} for decisions, leases and key-value stores. */
final class BuiltInNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("proposal", DecisionMachine.Proposal.class),
              entry("decided", DecisionMachine.Decided.class),
              entry("renew", LeaseCommand.Renew.class),
              entry("acquire", LeaseCommand.Acquire.class),
              entry("release", LeaseCommand.Release.class),
              entry("end", LeaseCommand.End.class),
              entry("expire", LeaseCommand.Expire.class),
              entry("receipt", LeaseReply.Receipt.class),
              entry("leases", LeaseMachine.Table.class),
              entry("kv-write", StoreCommand.Write.class),
              entry("kv-hold", StoreCommand.Hold.class),
              entry("kv-limit-size", StoreCommand.LimitSize.class),
              entry("kv-expire", StoreCommand.Expire.class),
              entry("kv-forget", StoreCommand.Forget.class),
              entry("kv-get", StoreCommand.Get.class),
              entry("kv-read-keys", StoreCommand.ReadKeys.class),
              entry("kv-read-held", StoreCommand.ReadHeld.class),
              entry("kv-measure", StoreCommand.Measure.class),
              entry("kv-written", StoreReply.Written.class),
              entry("kv-full", StoreReply.Full.class),
              entry("kv-page", StoreReply.Page.class),
              entry("kv-held-page", StoreReply.HeldPage.class),
              entry("kv-held", StoreReply.Held.class),
              entry("kv-forgotten", StoreReply.Forgotten.class),
              entry("kv-size", StoreReply.Size.class),
              entry("kv-changed", Changed.class),
              entry("kv-header", StorePiece.Header.class),
              entry("kv-items", StorePiece.Items.class),
              entry("kv-replaced", StorePiece.Replaced.class)),
          Map.ofEntries());

  private BuiltInNames() {}
}
