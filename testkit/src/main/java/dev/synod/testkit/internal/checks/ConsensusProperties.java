package dev.synod.testkit.internal.checks;

import dev.synod.internal.log.Delivery;
import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.replication.ReadIndex;
import dev.synod.internal.replication.ReadIndexMessage;
import dev.synod.internal.replication.ReadIndexMessage.ConfirmEpoch;
import dev.synod.internal.replication.ReadIndexMessage.EpochConfirmed;
import dev.synod.internal.replication.Replicator;
import dev.synod.paxos.Epoch;
import dev.synod.paxos.EpochMessage;
import dev.synod.paxos.EpochMessage.Accept;
import dev.synod.paxos.EpochMessage.State;
import dev.synod.paxos.EpochMessage.Write;
import dev.synod.paxos.Indication;
import dev.synod.paxos.LoggedEpochChange;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Aborted;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochChosen;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.EpochRecovered;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.Propose;
import dev.synod.paxos.LoggedLeaderDrivenConsensus.StartEpoch;
import dev.synod.paxos.Message;
import dev.synod.paxos.Notice;
import dev.synod.paxos.Value;
import dev.synod.status.NodeStatus;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.Lane;
import dev.synod.testkit.internal.trace.Trace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Checks EC1, EPC1 to EPC5, LUC2 and LUC3 on the events that pass between the layers, and that a
 * process never forgets what it has made visible.
 */
public final class ConsensusProperties {
  private record Place(String process, String group) {}

  /** What one disk has made visible in one group, over all its incarnations. */
  private static final class Promises {
    long started;
    long answeredIn;
    long logged;
    long wroteIn;
    final NavigableMap<Long, Long> acceptedIn = new TreeMap<>();
    final Map<Long, Value> decisions = new HashMap<>();
  }

  private final Findings findings;
  private final Map<String, GroupLedger> ledgers = new HashMap<>();
  private final Map<Place, Promises> promises = new HashMap<>();
  private final Map<Place, Observer> observers = new HashMap<>();
  private final List<Observer> aborting = new ArrayList<>();
  private final Identities identities;
  private final Set<String> haveVoted = new HashSet<>();

  public ConsensusProperties(Findings findings) {
    this.findings = findings;
    identities = new Identities(findings);
  }

  public Observer stackStarted(Incarnation home, String group, Supplier<NodeStatus> status) {
    var observer = new Observer(home, new Place(home.process().name(), group), status);
    if (home.isAlive()) {
      observers.put(new Place(home.process().name(), group), observer);
    }
    return observer;
  }

  private Observer observer(String process, String group) {
    return Objects.requireNonNull(observers.get(new Place(process, group)));
  }

  /** The epoch that a process has most lately started in a group, or 0. */
  public long epochOf(String process, String group) {
    Promises made = promises.get(new Place(process, group));
    return made == null ? 0 : made.started;
  }

  public void forgetDisk(String process) {
    promises.keySet().removeIf(place -> place.process().equals(process));
    identities.lost(process);
  }

  /** The process has all that it had, in other files. */
  public void copiedDisk(String process) {
    identities.lost(process);
  }

  public void rolledBack(String process) {
    forgetDisk(process);
    identities.rolledBack(process);
  }

  /**
   * Whether a voter has voted on a volume that was rolled back, which no node could know. All that
   * is promised from then on is that a fork is found.
   */
  public boolean isDeceived() {
    return identities.isDeceived();
  }

  /** For a script that brings about a second history in some other way. */
  public void expectASecondHistory() {
    identities.excuse();
  }

  /** Whether two of these have stored different decisions for one slot, on their present disks. */
  public boolean haveForked(Set<String> processes) {
    var seen = new HashMap<List<Object>, Value>();
    return promises.entrySet().stream()
        .filter(made -> processes.contains(made.getKey().process()))
        .anyMatch(
            made ->
                made.getValue().decisions.entrySet().stream()
                    .anyMatch(
                        d ->
                            !seen.computeIfAbsent(
                                    List.of(made.getKey().group(), d.getKey()),
                                    slot -> d.getValue())
                                .equals(d.getValue())));
  }

  public boolean hasVoted(String process) {
    return haveVoted.contains(process);
  }

  public void sent(String process, Envelope envelope) {
    Message message = envelope.message();
    if (isVote(message)) {
      identities.votes(process, envelope.cluster(), message.sender());
    } else if (message instanceof Hello hello) {
      identities.greets(process, hello);
    }
    long ets =
        message instanceof EpochMessage tagged
            ? tagged.ets()
            : message instanceof ConfirmEpoch confirm
                ? confirm.ets()
                : message instanceof EpochConfirmed confirmed ? confirmed.ets() : Long.MAX_VALUE;
    if (isVote(message) && ets <= observer(process, envelope.group()).silentThrough) {
      findings.violate("EPC5: %s sends %s after aborting that epoch", process, message);
    }
  }

  /** Whether only a process that votes may send this. */
  public static boolean isVote(Message message) {
    return message instanceof EpochMessage
        || message instanceof LoggedEpochChange.Input
        || message instanceof ConfirmEpoch
        || message instanceof EpochConfirmed;
  }

  /** What an epoch sent before it was aborted has left once the layers have nothing to do. */
  public void afterStep() {
    if (!aborting.isEmpty()) {
      aborting.removeIf(Observer::fallsSilent);
    }
  }

  /** Watches one stack, from its start to its end. */
  public final class Observer {
    private final Incarnation home;
    private final Supplier<NodeStatus> status;
    private final String process;
    private final String group;
    private final GroupLedger ledger;
    private final Promises made;
    private final long wroteBeforeRecovery;
    private final Set<List<Long>> mayConfirm = new HashSet<>();
    private final LastQueries lastQueries = new LastQueries();
    private boolean hasVoted;
    private boolean hasStartedEpoch;
    private long chosen;
    private long delivered;
    private long aborted;
    private long silentThrough;

    private Observer(Incarnation home, Place place, Supplier<NodeStatus> status) {
      this.home = home;
      this.status = status;
      process = place.process();
      group = place.group();
      ledger =
          ledgers.computeIfAbsent(
              group, unused -> new GroupLedger(findings, group, identities.lineages()));
      made = promises.computeIfAbsent(place, unused -> new Promises());
      wroteBeforeRecovery = made.wroteIn;
    }

    public void see(Object event) {
      if (event instanceof LoggedEpochChange.Trust trust) {
        ledger.configured(trust.configuration());
      } else if (event instanceof StartEpoch start) {
        starts(start.epoch());
      } else if (event instanceof Propose proposal) {
        ledger.proposed(proposal.slot(), proposal.value());
      } else if (event instanceof EpochChosen decision) {
        chooses(decision);
      } else if (event instanceof Indication.Decide decide) {
        ledger.decided(process, decide.slot(), decide.value());
        made.logged = Math.max(made.logged, decide.slot());
        made.decisions.put(decide.slot(), decide.value());
      } else if (event instanceof EpochRecovered recovered && recovered.decided() < made.logged) {
        findings.violate(
            "%s raised Decide for slot %d of %s, and lost it", process, made.logged, group);
      } else if (event instanceof Notice.Leading leading) {
        ledger.checkRead(leading.ets(), leading.decided() + 1);
      } else if (event instanceof Aborted abort) {
        aborted = abort.ets();
        aborting.add(this);
      } else if (event instanceof Delivery delivery) {
        delivers(delivery);
      } else if (event instanceof Replicator.Input input) {
        lastQueries.see(input);
      }
    }

    private void starts(Epoch epoch) {
      // Recovery raises the stored epoch again.
      if (epoch.timestamp() < made.started
          || (epoch.timestamp() == made.started && hasStartedEpoch)) {
        findings.violate(
            "EC1: %s starts epoch %d of %s after epoch %d",
            process, epoch.timestamp(), group, made.started);
      }
      hasStartedEpoch = true;
      made.started = epoch.timestamp();
      ledger.started(epoch);
      trace(Trace.Kind.EPOCH, "StartEpoch", () -> epoch.timestamp() + " led by " + epoch.leader());
    }

    private void chooses(EpochChosen decision) {
      if (decision.slot() <= chosen) {
        findings.violate("EPC3: %s decides slot %d of %s twice", process, decision.slot(), group);
      }
      chosen = decision.slot();
      ledger.decided(process, decision.slot(), decision.value());
      trace(
          Trace.Kind.DECISION, "Chosen", () -> "slot " + decision.slot() + " " + decision.value());
    }

    private void delivers(Delivery delivery) {
      if (delivery instanceof Delivery.Restore restore) {
        if (restore.snapshot().slot() > 0) {
          findings.count(
              delivered > 0 ? "replica jumped to a snapshot" : "replica began from a snapshot");
        }
        restore
            .snapshot()
            .parts()
            .ifPresent(parts -> findings.count("snapshot restored from parts"));
        delivered = restore.snapshot().slot();
      } else if (delivery instanceof Delivery.Deliver deliver) {
        if (deliver.slot() != ++delivered) {
          findings.violate(
              "%s is delivered slot %d of %s out of order", process, deliver.slot(), group);
        }
        ledger.decided(process, deliver.slot(), deliver.value());
      } else if (delivery instanceof Delivery.Evaluate evaluate) {
        ledger.checkFresh(process, evaluate.queries().id(), delivered);
      }
    }

    /** A confirmation speaks of the moment at which its request arrived. */
    public void arrived(Message message) {
      if (message instanceof ConfirmEpoch request
          && request.ets() >= made.answeredIn
          && request.ets() > aborted) {
        mayConfirm.add(List.of(request.ets(), request.round()));
      }
    }

    public void sends(Message message) {
      if (!hasVoted && isVote(message)) {
        hasVoted = true;
        haveVoted.add(process);
        if (status.get().role() == NodeStatus.Role.STARTING) {
          findings.violate("%s votes in %s before it is cleared to", process, group);
        }
      }
      if (message instanceof Write write) {
        made.wroteIn = write.ets();
        ledger.wrote(write.ets(), write.slot(), write.value());
      } else if (message instanceof EpochMessage.Read read && read.ets() <= wroteBeforeRecovery) {
        findings.violate(
            "%s leads epoch %d of %s again after recovery", process, read.ets(), group);
      } else if (message instanceof ReadIndexMessage.AskReadIndex ask) {
        ledger.queried(ask.queries());
      } else if (message instanceof ReadIndex answer) {
        ledger.checkFresh(process, answer.queries(), answer.slot());
        if (!lastQueries.mayAnswer(answer.queries())) {
          findings.violate(
              "%s answers a query of %s that came after its stop marker", process, group);
        }
      } else if (message instanceof Accept accept) {
        answersIn(accept.ets());
        for (long slot : accept.slots()) {
          made.acceptedIn.put(slot, accept.ets());
          ledger.accepted(accept.sender(), accept.ets(), slot);
        }
      } else if (message instanceof State state) {
        answersIn(state.ets());
        checkRemembers(state);
        ledger.stated(state);
      } else if (message instanceof EpochConfirmed confirmed) {
        boolean wasTimely = mayConfirm.contains(List.of(confirmed.ets(), confirmed.round()));
        if (!wasTimely && confirmed.ets() <= aborted) {
          findings.violate(
              "EPC5: %s confirms epoch %d of %s, though it was asked after the abort",
              process, confirmed.ets(), group);
        }
        answersIn(wasTimely ? Math.max(confirmed.ets(), made.answeredIn) : confirmed.ets());
      }
      RarePaths.of(message).ifPresent(findings::count);
    }

    private void answersIn(long ets) {
      if (ets < made.answeredIn) {
        findings.violate(
            "EPC4: %s answers in epoch %d of %s, after a promise to epoch %d",
            process, ets, group, made.answeredIn);
      }
      made.answeredIn = ets;
    }

    private void checkRemembers(State state) {
      long last =
          state.more() ? state.values().get(state.values().size() - 1).slot() : Long.MAX_VALUE;
      long omitted = Math.max(state.from() - 1, state.decided());
      made.acceptedIn
          .tailMap(omitted, false)
          .forEach(
              (slot, ets) -> {
                if (slot <= last
                    && ledger.shareConfiguration(state.ets(), ets)
                    && state.values().stream()
                        .noneMatch(e -> e.slot() == slot && e.valts() >= ets)) {
                  findings.violate(
                      "EPC4: %s has forgotten that it accepted slot %d of %s in epoch %d",
                      process, slot, group, ets);
                }
              });
    }

    private boolean fallsSilent() {
      if (home.lane(Lane.PROTOCOL).isIdle()) {
        silentThrough = aborted;
        return true;
      }
      return !home.isAlive();
    }

    private void trace(Trace.Kind kind, String name, Supplier<String> text) {
      findings.trace().record(kind, process, name, () -> group + " " + text.get());
    }
  }
}
