package dev.synod.testkit.internal.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.machine.Applied;
import dev.synod.testkit.internal.checks.Linearizability.Linearizable;
import dev.synod.testkit.internal.checks.Linearizability.Model;
import dev.synod.testkit.internal.checks.Linearizability.Undecided;
import dev.synod.testkit.internal.checks.Linearizability.Verdict;
import dev.synod.testkit.internal.checks.Linearizability.Violation;
import dev.synod.testkit.internal.runtime.Chance;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LinearizabilityTest {
  /** Appends to a mutable list, and replies with the whole of it. */
  private static final Model<List<String>, String, String> LOG =
      new Model<>(
          ArrayList::new,
          (state, entry) -> {
            state.add(entry);
            return Applied.of(state, String.join("", state));
          },
          (state, query) -> String.join("", state),
          ArrayList::new);

  private static final Model<Long, Long, Long> HASH =
      new Model<>(
          () -> 0L,
          (state, value) -> Applied.of(state * 31 + value, state),
          (state, query) -> state,
          state -> state);

  private final History<String, String> history = new History<>();

  @Test
  void acceptsOverlappingCallsInEitherOrder() {
    var a = history.ask("a");
    var b = history.ask("b");
    var read = history.query("");
    a.ok("ba");
    b.ok("b");
    read.ok("");
    assertThat(verdict()).isInstanceOf(Linearizable.class);
  }

  @Test
  void rejectsCallsOutOfRealTimeOrder() {
    history.ask("a").ok("ba");
    history.ask("b").ok("b");
    assertThat(verdict()).isInstanceOf(Violation.class);
  }

  @Test
  void rejectsAStaleReadAndNamesIt() {
    history.ask("a").ok("a");
    history.ask("b").ok("ab");
    history.query("all").ok("a");
    assertThat(((Violation) verdict()).explanation()).contains("[a, b]", "query(all)");
  }

  @Test
  void rejectsADoubleApply() {
    history.ask("a").ok("a");
    history.ask("b").ok("aab");
    assertThat(verdict()).isInstanceOf(Violation.class);
  }

  @Test
  void anUnknownCallTakesEffectLateOrNeverButNotTwice() {
    history.ask("a");
    history.ask("b").ok("b");
    assertThat(verdict()).isInstanceOf(Linearizable.class);
    history.query("").ok("ba");
    assertThat(verdict()).isInstanceOf(Linearizable.class);
    history.query("").ok("baa");
    assertThat(verdict()).isInstanceOf(Violation.class);
  }

  @Test
  void anUnknownCallTakesNoEffectBeforeItBegins() {
    history.query("").ok("a");
    history.ask("a");
    assertThat(verdict()).isInstanceOf(Violation.class);
  }

  @Test
  void rejectsTheEffectOfACallThatWasNotApplied() {
    history.ask("a").notApplied();
    history.query("").ok("a");
    assertThat(verdict()).isInstanceOf(Violation.class);
  }

  @Test
  void saysSoWhenItGivesUp() {
    for (int call = 0; call < 20; call++) {
      history.ask("entry " + call);
    }
    history.query("").ok("nothing that was written");
    assertThat(verdict()).isInstanceOf(Undecided.class);
  }

  @Test
  void acceptsLongHistoriesOfARealMachine() {
    for (int seed = 0; seed < 30; seed++) {
      assertThat(Linearizability.check(HASH, historyOfARealMachine(seed, 0.03), 1_000_000))
          .as("seed %d", seed)
          .isInstanceOf(Linearizable.class);
    }
  }

  @Test
  void rejectsOneWrongReplyAtTheEndOfALongHistory() {
    for (int seed = 0; seed < 30; seed++) {
      var calls = historyOfARealMachine(seed, 0.01);
      calls.query(0L).ok(-1L);
      assertThat(Linearizability.check(HASH, calls, 1_000_000))
          .as("seed %d", seed)
          .isInstanceOf(Violation.class);
    }
  }

  /** Six clients take turns at random to begin a call, have it applied, and hear the reply. */
  private static History<Long, Long> historyOfARealMachine(long seed, double unknown) {
    var chance = new Chance(seed);
    var calls = new History<Long, Long>();
    List<Runnable> pending = new ArrayList<>();
    long[] state = {0};
    while (calls.calls().size() < 300 || !pending.isEmpty()) {
      if (calls.calls().size() < 300 && pending.size() < 6) {
        var call = chance.happens(0.3) ? calls.query(0L) : calls.ask(chance.nextLong());
        boolean unheard = chance.happens(unknown);
        if (unheard && chance.happens(0.5)) {
          continue;
        }
        pending.add(
            () -> {
              long reply = state[0];
              state[0] = call.isQuery ? reply : HASH.apply().apply(reply, call.command).state();
              if (!unheard) {
                pending.add(() -> call.ok(reply));
              }
            });
      } else {
        pending.remove(chance.nextInt(pending.size())).run();
      }
    }
    return calls;
  }

  private Verdict verdict() {
    return Linearizability.check(LOG, history, 10_000);
  }
}
