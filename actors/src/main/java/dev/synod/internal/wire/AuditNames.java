package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.Ruling;
import dev.synod.internal.replica.ForgetSessions;
import java.util.Map;

/** The part of the {@link Catalog} for what replicas tell each other. */
final class AuditNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("announce", AuditRecord.Announce.class),
              entry("absent", AuditRecord.Absent.class),
              entry("check", AuditRecord.Check.class),
              entry("report", AuditRecord.Report.class),
              entry("ask-snapshot", AuditRecord.AskSnapshot.class),
              entry("stuck", AuditRecord.Stuck.class),
              entry("passed", AuditRecord.Passed.class),
              entry("forget-sessions", ForgetSessions.class),
              entry("skip", AuditRecord.Skip.class),
              entry("repair", AuditRecord.Repair.class)),
          Map.of("ruling", Ruling.class));

  private AuditNames() {}
}
