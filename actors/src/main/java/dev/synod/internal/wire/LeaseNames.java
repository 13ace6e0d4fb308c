package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.builtin.lease.LeaseCommand;
import dev.synod.internal.builtin.lease.LeaseReply;
import java.util.Map;

/** The part of the {@link Catalog} for looking at leases, and for evictions. */
final class LeaseNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("find-lease", LeaseCommand.Find.class),
              entry("page-of-leases", LeaseCommand.Page.class),
              entry("holdings", LeaseReply.Holdings.class),
              entry("complain", LeaseCommand.Complain.class),
              entry("evict", LeaseCommand.Evict.class),
              entry("withdraw", LeaseCommand.Withdraw.class),
              entry("inspect-members", LeaseCommand.Inspect.class),
              entry("standings", LeaseReply.Standings.class)),
          Map.ofEntries());

  private LeaseNames() {}
}
