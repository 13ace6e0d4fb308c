package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.builtin.decision.DecisionMachine;
import dev.synod.internal.builtin.lease.LeaseCommand;
import dev.synod.internal.builtin.lease.LeaseMachine;
import dev.synod.internal.builtin.lease.LeaseReply;
import java.util.Map;

/** The part of the {@link Catalog} for decisions and leases. */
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
              entry("leases", LeaseMachine.Table.class)),
          Map.ofEntries());

  private BuiltInNames() {}
}
