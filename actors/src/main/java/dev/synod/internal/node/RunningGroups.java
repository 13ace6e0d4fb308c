package dev.synod.internal.node;

import dev.synod.internal.log.OrderedLog;
import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.replication.CatchUp;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.LoggedEpochChange.Trust;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a voter knows of its running groups, and what it has told them. Each group follows the Ω of
 * the configuration that its own log has reached.
 */
final class RunningGroups {
  /**
   * What the groups are to act on.
   *
   * @param cleared whether this process may vote
   * @param leaders whom the Ω of each configuration trusts
   */
  private record Situation(
      List<Configuration> configurations,
      List<ProcessId> members,
      boolean cleared,
      Map<Integer, ProcessId> leaders) {}

  private static final class Running {
    final Layers layers;
    @Nullable Configuration configuration;
    boolean caughtUp;
    List<ProcessId> toldMembers = List.of();
    @Nullable Trust toldTrust;

    Running(Layers layers) {
      this.layers = layers;
    }
  }

  private final Map<String, Running> byId = new TreeMap<>();
  private @Nullable Situation situation;

  void upon(GroupEvent event) {
    String id = event.group().id;
    if (event instanceof GroupEvent.Started) {
      byId.put(id, new Running(event.layers()));
    }
    Running running = byId.get(id);
    if (running == null || !running.layers.equals(event.layers())) {
      return;
    }
    if (event instanceof GroupEvent.Stopped) {
      byId.remove(id);
    } else if (event instanceof GroupEvent.CaughtUp news) {
      running.caughtUp = news.caughtUp();
    } else if (event instanceof GroupEvent.Configured news) {
      running.configuration = news.configuration();
      inform(running, true);
    }
  }

  /** A new machine changes the roster too, and must not cost a word to every other group. */
  void adapt(Roster roster, boolean cleared, Map<Integer, ProcessId> leaders) {
    var latest = new Situation(roster.configurations(), roster.members(), cleared, leaders);
    Situation before = situation;
    situation = latest;
    boolean newVoters = before == null || !before.configurations().equals(latest.configurations());
    if (!latest.equals(before)) {
      byId.values().forEach(running -> inform(running, newVoters));
    }
  }

  private void inform(Running running, boolean ofNextConfiguration) {
    Configuration configuration = running.configuration;
    if (situation == null || configuration == null) {
      return;
    }
    List<ProcessId> members = situation.members();
    if (!members.equals(running.toldMembers)) {
      running.toldMembers = members;
      running.layers.catchUp().tell(new CatchUp.Members(members));
    }
    var trust =
        new Trust(
            configuration,
            situation.leaders().getOrDefault(configuration.number(), ProcessId.NOBODY));
    if (situation.cleared() && !trust.equals(running.toldTrust)) {
      running.toldTrust = trust;
      running.layers.epochChange().tell(trust);
    }
    List<Configuration> all = situation.configurations();
    if (ofNextConfiguration && configuration.number() + 1 < all.size()) {
      running.layers.log().tell(new OrderedLog.ChangeTo(all.get(configuration.number() + 1)));
    }
  }

  /** How far the slowest group of the roster has come, while the voters are changing. */
  ChangeProgress progress(Roster roster) {
    if (situation == null || !situation.cleared() || roster.target().isEmpty()) {
      return ChangeProgress.NONE;
    }
    boolean caughtUp = true;
    // A roster that lacks a configuration may lack groups that have yet to reach it.
    int configuration = roster.latest().number();
    for (String id : roster.groups().keySet()) {
      Running running = byId.get(id);
      if (running == null || running.configuration == null) {
        return ChangeProgress.NONE;
      }
      caughtUp &= running.caughtUp;
      configuration = Math.min(configuration, running.configuration.number());
    }
    return new ChangeProgress(caughtUp, configuration);
  }
}
