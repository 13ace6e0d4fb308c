package dev.synod.cluster;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;

/** A machine as a user would write it, with records and Jackson. */
class Counter implements StateMachine<Counter.Total, Counter.Add, Counter.Total> {
  interface Json {}

  record Add(long amount, String note) implements Json {
    static Add of(long amount) {
      return new Add(amount, "");
    }
  }

  record Total(long value) implements Json {}

  @Override
  public Total emptyState() {
    return new Total(0);
  }

  @Override
  public Applied<Total, Total> apply(Total state, Add add) {
    var total = new Total(state.value() + add.amount());
    return Applied.of(total, total);
  }

  @Override
  public Total query(Total state, Add ignored) {
    return state;
  }
}
