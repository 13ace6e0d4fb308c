package dev.synod.internal.membership;

import dev.synod.internal.Encoded;
import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.ProcessId;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The built-in machine whose state is the {@link Roster}. Its reply is the roster's version. */
public final class RosterMachine implements StateMachine<Roster, RosterMachine.Change, Long> {
  /** The reply to a change that does not fit the roster as it now is. */
  public static final long REFUSED = -1;

  public sealed interface Change extends Encoded {}

  /**
   * Creates a machine. It is refused if any has been deleted since the sender looked: a request
   * that was slow would otherwise bring back a machine that another node created and deleted.
   */
  public record Register(String group, long deletions) implements Change {}

  /** It names the group by its id, so a late one cannot take a successor. */
  public record Delete(String id) implements Change {}

  /** The only query. */
  public record ReadVersion() implements Change {}

  /** It replaces any change that is not committed yet, so a dead newcomer blocks nothing. */
  public record ProposeVoters(Configuration target, Map<String, String> addresses)
      implements Change {}

  public record CommitVoters(Configuration target) implements Change {}

  public record FinishChange(int configuration) implements Change {}

  private final Roster founding;

  public RosterMachine(Roster known) {
    founding = Roster.founding(known.configurations().get(0).voters());
  }

  @Override
  public Roster emptyState() {
    return founding;
  }

  @Override
  public Applied<Roster, Long> apply(Roster roster, Change change) {
    var configurations = new ArrayList<>(roster.configurations());
    var addresses = new TreeMap<>(roster.addresses());
    Map<String, Integer> groups = roster.groups();
    long deletions = roster.deletions();
    boolean changing = roster.changing();
    Optional<Configuration> proposed = roster.proposed();
    int latest = roster.latest().number();

    if (change instanceof Register register
        && register.deletions() == deletions
        && roster.idOf(register.group()).isEmpty()
        && !roster.isFull()) {
      groups = Roster.copyOf(groups);
      groups.put(GroupIds.of(register.group(), deletions), latest);
    } else if (change instanceof Delete delete
        && groups.containsKey(delete.id())
        && !Roster.isBuiltIn(delete.id())) {
      groups = Roster.copyOf(groups);
      groups.remove(delete.id());
      deletions++;
    } else if (change instanceof ProposeVoters propose
        && !changing
        && propose.target().number() == latest + 1) {
      proposed = Optional.of(propose.target());
      addresses.putAll(propose.addresses());
    } else if (change instanceof CommitVoters commit
        && proposed.equals(Optional.of(commit.target()))) {
      configurations.add(commit.target());
      proposed = Optional.empty();
      changing = true;
    } else if (change instanceof FinishChange finish
        && changing
        && finish.configuration() == latest) {
      changing = false;
      addresses.keySet().retainAll(roster.latest().voters().stream().map(ProcessId::name).toList());
    } else {
      return Applied.of(roster, REFUSED);
    }
    long version = roster.version() + 1;
    return Applied.of(
        new Roster(
            roster.cluster(),
            version,
            configurations,
            changing,
            proposed,
            addresses,
            groups,
            deletions),
        version);
  }

  @Override
  public Long query(Roster roster, Change query) {
    return roster.version();
  }
}
