package dev.synod.paxos;

import dev.synod.paxos.CatchUpMessage.Ask;
import dev.synod.paxos.CatchUpMessage.Forgotten;
import dev.synod.paxos.CatchUpMessage.Learn;
import dev.synod.paxos.CatchUpMessage.Progress;
import dev.synod.paxos.LoggedEpochConsensus.Input;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/** Asks for missed decisions a page at a time, and serves them to others. */
final class CatchUp {
  /** Learned values are stored as decided, where the timestamp plays no part. */
  private static final long LEARNED = 0;

  /** A late report can make two processes seem level, so even those compare now and then. */
  private static final int ROUNDS_BETWEEN_REMINDERS = 10;

  private final Wiring wiring;
  private final TimerScheduler<Input> timers;
  private final Map<ProcessId, Long> reported = new HashMap<>();
  private long rounds;

  CatchUp(Wiring wiring, TimerScheduler<Input> timers) {
    this.wiring = wiring;
    this.timers = timers;
  }

  /** Skips the peers that are known to be level, so that an idle group sends less. */
  void compareProgress(long chosen) {
    boolean remind = ++rounds % ROUNDS_BETWEEN_REMINDERS == 0;
    for (ProcessId peer : wiring.peers().get()) {
      boolean unsure = !Objects.equals(reported.get(peer), chosen);
      if ((unsure || remind) && !peer.equals(wiring.self())) {
        wiring.links().sendOnce(peer, new Progress(wiring.self(), chosen, unsure));
      }
    }
  }

  void uponProgress(Progress progress, long chosen) {
    reported.put(progress.sender(), progress.decided());
    if (progress.decided() > chosen) {
      ask(progress.sender(), chosen);
    } else if (progress.unsure() && progress.decided() == chosen) {
      wiring.links().sendOnce(progress.sender(), new Progress(wiring.self(), chosen, false));
    }
  }

  /** Asks, unless an answer is still due. If none comes, the next sign of a gap asks again. */
  void ask(ProcessId peer, long chosen) {
    var timeout = new LoggedEpochConsensus.AskTimedOut();
    if (!peer.equals(wiring.self()) && !timers.isTimerActive(timeout)) {
      timers.startSingleTimer(timeout, wiring.tuning().retransmitAfter());
      wiring.links().sendOnce(peer, new Ask(wiring.self(), chosen));
    }
  }

  void answer(Ask ask, AcceptorState state, long chosen) {
    if (ask.after() < state.floor()) {
      wiring.links().sendOnce(ask.sender(), new Forgotten(wiring.self(), state.floor()));
    } else if (ask.after() < chosen) {
      Slots missed = state.slots().above(ask.after()).through(chosen);
      List<Value> values =
          missed.page(wiring.tuning().maxBatchBytes()).stream().map(AcceptedValue::val).toList();
      wiring.links().sendOnce(ask.sender(), new Learn(wiring.self(), ask.after(), values, chosen));
    }
  }

  /** The part of an answer that continues this process's own run of decisions. */
  List<AcceptedValue> news(Learn learn, long chosen) {
    var entries = new ArrayList<AcceptedValue>();
    long slot = learn.after();
    for (Value value : learn.values()) {
      if (++slot == chosen + entries.size() + 1) {
        entries.add(new AcceptedValue(slot, LEARNED, value));
      }
    }
    if (!entries.isEmpty()) {
      timers.cancel(new LoggedEpochConsensus.AskTimedOut());
    }
    return entries;
  }

  /** Asks for the next page, or says that none is needed. Either reopens a leader's window. */
  void acknowledge(Learn learn, long chosen) {
    if (learn.decided() > chosen) {
      ask(learn.sender(), chosen);
    } else {
      wiring.links().sendOnce(learn.sender(), new Progress(wiring.self(), chosen, false));
    }
  }
}
