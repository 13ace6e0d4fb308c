package dev.synod.internal.node;

import dev.synod.internal.Tuning;
import dev.synod.internal.membership.discovery.View;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.Configuration;
import dev.synod.paxos.EventualLeaderDetector;
import dev.synod.paxos.FairLossLink;
import dev.synod.paxos.LoggedEpochChange.Trust;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.ActorContext;

/** A voter's Ω for each configuration in force, and whom each trusts. */
final class Detectors {
  private final ActorContext<?> voter;
  private final NodeContext node;
  private final long incarnation;
  private final ActorRef<Trust> subscriber;
  private final Map<Integer, ActorRef<EventualLeaderDetector.Input>> running = new TreeMap<>();
  private final NavigableMap<Integer, ProcessId> leaders = new TreeMap<>();
  private boolean resigned;

  Detectors(ActorContext<?> voter, NodeContext node, long incarnation, ActorRef<Trust> subscriber) {
    this.voter = voter;
    this.node = node;
    this.incarnation = incarnation;
    this.subscriber = subscriber;
  }

  /** Starts and stops detectors to fit the view, and returns those that run. */
  List<ActorRef<EventualLeaderDetector.Input>> runFor(View view) {
    var wanted = new TreeMap<Integer, Configuration>();
    for (Configuration inForce : view.roster().map(view.lineage()::acting).orElse(List.of())) {
      if (view.cleared() && inForce.contains(view.self())) {
        wanted.put(inForce.number(), inForce);
      }
    }
    for (int number : List.copyOf(running.keySet())) {
      if (!wanted.containsKey(number)) {
        ActorRef<?> detector = Objects.requireNonNull(running.remove(number));
        voter.unwatch(detector);
        voter.stop(detector);
        leaders.remove(number);
      }
    }
    wanted.forEach(
        (number, voters) -> running.computeIfAbsent(number, n -> start(view.self(), voters)));
    return List.copyOf(running.values());
  }

  void uponTrust(Trust trust) {
    if (running.containsKey(trust.configuration().number())) {
      leaders.put(trust.configuration().number(), trust.leader());
    }
  }

  void resign() {
    resigned = true;
    running.values().forEach(detector -> detector.tell(new EventualLeaderDetector.Resign()));
  }

  Map<Integer, ProcessId> leaders() {
    return Map.copyOf(leaders);
  }

  /** The leader of the latest configuration. */
  ProcessId leader() {
    return leaders.isEmpty() ? ProcessId.NOBODY : leaders.lastEntry().getValue();
  }

  private ActorRef<EventualLeaderDetector.Input> start(ProcessId self, Configuration voters) {
    Tuning tuning = node.tuning();
    var host =
        new EventualLeaderDetector.Host(
            self,
            incarnation,
            tuning.heartbeatInterval(),
            tuning.suspectAfter(),
            node.environment().clock(),
            node.monitor()::canWrite);
    FairLossLink link = (to, heartbeat) -> node.peers().send(to, Envelope.NODE, heartbeat);
    var detector =
        voter.spawn(
            EventualLeaderDetector.create(host, voters, link, subscriber),
            "detector-" + voters.number(),
            node.controlDispatcher());
    voter.watch(detector);
    if (resigned) {
      detector.tell(new EventualLeaderDetector.Resign());
    }
    return detector;
  }
}
