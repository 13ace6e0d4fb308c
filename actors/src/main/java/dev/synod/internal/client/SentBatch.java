package dev.synod.internal.client;

import dev.synod.internal.protocol.Outcome;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The calls of one batch that has been sent. {@link CallQueue} guards it. */
final class SentBatch {
  final long sequence;
  private final @Nullable Call[] calls;
  private int unsettled;

  SentBatch(long sequence, List<Call> calls) {
    this.sequence = sequence;
    this.calls = calls.toArray(new Call[0]);
    unsettled = calls.size();
  }

  int size() {
    return calls.length;
  }

  boolean isSettled() {
    return unsettled == 0;
  }

  void settle(int index, Outcome outcome, Callbacks callbacks) {
    Call call = index >= 0 && index < calls.length ? calls[index] : null;
    if (call != null) {
      calls[index] = null;
      unsettled--;
      callbacks.add(call.settle(outcome));
    }
  }

  void settleIf(Predicate<Call> condition, Outcome outcome, Callbacks callbacks) {
    for (int index = 0; index < calls.length; index++) {
      Call call = calls[index];
      if (call != null && condition.test(call)) {
        settle(index, outcome, callbacks);
      }
    }
  }
}
