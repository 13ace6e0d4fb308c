package dev.synod.internal.node;

import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.Contact;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.node.BackupSource.AskBackup;
import dev.synod.internal.node.BackupSource.BackupChunk;
import dev.synod.machine.NotAppliedException;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * What the writer of a backup needs of its node. Cancel a future to give it up. Thread-safe, and
 * never blocks.
 */
public final class Backups {
  private final NodeContext node;
  private final Machines machines;
  private final Consumer<BackupSource.Input> source;
  private final Consumer<BackupFetcher.Input> fetcher;

  Backups(NodeContext node, Guardian guardian, Machines machines) {
    this.node = node;
    this.machines = machines;
    source = guardian.start(BackupSource.create(node));
    fetcher = guardian.start(BackupFetcher.create(node.peers()));
  }

  static boolean takes(Message message) {
    return message instanceof AskBackup || message instanceof BackupChunk;
  }

  void deliver(Message message) {
    if (message instanceof AskBackup ask) {
      source.accept(ask);
    } else {
      fetcher.accept((BackupChunk) message);
    }
  }

  public CompletableFuture<Roster> freshRoster() {
    return machines.freshRoster();
  }

  /** What this node has heard, which needs no majority. */
  public Optional<Roster> knownRoster() {
    return node.groups().roster();
  }

  /** The members, best first: those that are up, and of those the ones that answer fewest calls. */
  public List<ProcessId> sources() {
    Peers peers = node.peers();
    View view = peers.view();
    ProcessId leader = peers.leader();
    Predicate<ProcessId> silent =
        member -> {
          Contact contact = view.contacts().get(member);
          return !member.equals(view.self()) && (contact == null || !peers.isRecent(contact));
        };
    return view.members().stream()
        .sorted(
            Comparator.comparing(silent::test)
                .thenComparing(leader::equals)
                .thenComparing(view.self()::equals))
        .toList();
  }

  /** Begins the copy of one group's snapshot from one voter. */
  public Copy copy(ProcessId voter, String group, boolean withMajority) {
    return new Copy(voter, group, withMajority);
  }

  /** One request at a time. */
  public final class Copy implements AutoCloseable {
    private final long number = node.environment().random().getAsLong();
    private final ProcessId voter;
    private final String group;
    private final boolean withMajority;

    private Copy(ProcessId voter, String group, boolean withMajority) {
      this.voter = voter;
      this.group = group;
      this.withMajority = withMajority;
    }

    /** It fails with a {@link NotAppliedException} if the voter refuses or is silent. */
    public CompletableFuture<BackupChunk> read(long offset) {
      var result = new CompletableFuture<BackupChunk>();
      fetcher.accept(new BackupFetcher.Fetch(voter, ask(offset), result));
      return result;
    }

    @Override
    public void close() {
      node.peers().send(voter, group, ask(-1));
    }

    private AskBackup ask(long offset) {
      Peers peers = node.peers();
      return new AskBackup(
          peers.view().self(), peers.settings().address(), group, number, offset, withMajority);
    }
  }
}
