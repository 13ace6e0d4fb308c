package dev.synod.testkit.internal.workloads;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Every state that any replica has reached, as a tree. A state is a hash of the calls that led to
 * it, so a reply shows the whole history of the replica that gave it.
 */
final class Lineage {
  static final long ROOT = 0;

  record Step(long state, long parent, int call) {}

  private final Map<Long, Step> steps = new HashMap<>();

  long after(long state, int call, boolean miscounts) {
    long mixed = (state + 2L * call + (miscounts ? 2 : 1)) * 0x9E3779B97F4A7C15L;
    long next = mixed ^ (mixed >>> 29);
    steps.putIfAbsent(next, new Step(next, state, call));
    return next;
  }

  /** The steps that led to a state, the latest first. */
  List<Step> historyOf(long state) {
    var history = new ArrayList<Step>();
    for (Step step = steps.get(state); step != null; step = steps.get(step.parent())) {
      history.add(step);
    }
    return history;
  }
}
