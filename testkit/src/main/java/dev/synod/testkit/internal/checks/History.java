package dev.synod.testkit.internal.checks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The calls that clients made to one machine, in the order in which they began and ended. */
public final class History<C, R> {
  public enum Outcome {
    OK,
    NOT_APPLIED,
    /** Also the outcome of a call that has not ended. It may take effect at any later time. */
    UNKNOWN
  }

  private final List<Call> calls = new ArrayList<>();
  private int clock;

  /** Begins a command. Begin a command that is retried under one request id only once. */
  public Call ask(C command) {
    return begin(command, false);
  }

  public Call query(C query) {
    return begin(query, true);
  }

  /** In the order in which they began. */
  List<Call> calls() {
    return Collections.unmodifiableList(calls);
  }

  private Call begin(C command, boolean isQuery) {
    var call = new Call(command, isQuery);
    calls.add(call);
    return call;
  }

  public final class Call {
    public final C command;
    public final boolean isQuery;
    final int began = clock++;
    private int ended = Integer.MAX_VALUE;
    private Outcome outcome = Outcome.UNKNOWN;
    private @Nullable R reply;

    private Call(C command, boolean isQuery) {
      this.command = command;
      this.isQuery = isQuery;
    }

    public void ok(R reply) {
      end(Outcome.OK);
      this.reply = reply;
    }

    public void notApplied() {
      end(Outcome.NOT_APPLIED);
    }

    public Outcome outcome() {
      return outcome;
    }

    int ended() {
      return ended;
    }

    public @Nullable R reply() {
      return reply;
    }

    private void end(Outcome result) {
      if (outcome != Outcome.UNKNOWN) {
        throw new IllegalStateException("this call has already ended: " + this);
      }
      outcome = result;
      ended = clock++;
    }

    @Override
    public String toString() {
      String call = (isQuery ? "query(" : "ask(") + command + ")";
      return outcome == Outcome.UNKNOWN
          ? "%s from %d, outcome unknown".formatted(call, began)
          : "%s from %d to %d: %s"
              .formatted(call, began, ended, outcome == Outcome.OK ? reply : "not applied");
    }
  }
}
