package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.RosterMachine;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.node.Inventory;
import dev.synod.internal.node.RosterSpread;
import dev.synod.internal.node.StatusExchange;
import dev.synod.internal.protocol.Envelope;
import java.util.Map;

/** The part of the {@link Catalog} for whole nodes and their roster. */
final class NodeNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("envelope", Envelope.class),
              entry("disk-named", VoterIdentity.DiskNamed.class),
              entry("roster-stored", VoterIdentity.RosterStored.class),
              entry("marks-stored", VoterIdentity.GenerationsStored.class),
              entry("located", VoterIdentity.Located.class),
              entry("succession-ended", VoterIdentity.SuccessionEnded.class),
              entry("lineage-entered", VoterIdentity.LineageEntered.class),
              entry("conflict-stored", VoterIdentity.ConflictStored.class),
              entry("memory", VoterIdentity.class),
              entry("roster", Roster.class),
              entry("register", RosterMachine.Register.class),
              entry("delete", RosterMachine.Delete.class),
              entry("read-version", RosterMachine.ReadVersion.class),
              entry("inventory", Inventory.Contents.class),
              entry("inventory-added", Inventory.Added.class),
              entry("inventory-erased", Inventory.Erased.class),
              entry("propose-voters", RosterMachine.ProposeVoters.class),
              entry("commit-voters", RosterMachine.CommitVoters.class),
              entry("finish-change", RosterMachine.FinishChange.class)),
          Map.ofEntries(
              entry("hello", Hello.class),
              entry("ask-roster", RosterSpread.AskRoster.class),
              entry("has-roster", RosterSpread.HasRoster.class),
              entry("ask-status", StatusExchange.AskStatus.class),
              entry("status-page", StatusExchange.StatusPage.class)));

  private NodeNames() {}
}
