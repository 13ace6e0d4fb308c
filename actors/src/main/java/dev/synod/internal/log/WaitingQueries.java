package dev.synod.internal.log;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.paxos.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Queries at this node's replica that wait, first for their slot and then for its delivery. */
final class WaitingQueries {
  private static final long UNKNOWN = Long.MAX_VALUE;

  private record Waiting(Submit submit, long slot) {}

  private final Map<Batch.Id, Waiting> waiting = new LinkedHashMap<>();
  private long bytes;

  long bytes() {
    return bytes;
  }

  /** Past the limit the oldest go, as their callers have most likely given up. */
  void add(Submit submit, long maxBytes) {
    if (waiting.putIfAbsent(submit.batch().id(), new Waiting(submit, UNKNOWN)) == null) {
      bytes += weight(submit);
    }
    for (var oldest = waiting.values().iterator(); bytes > maxBytes && waiting.size() > 1; ) {
      bytes -= weight(oldest.next().submit());
      oldest.remove();
    }
  }

  void clear() {
    waiting.clear();
    bytes = 0;
  }

  void assign(Batch.Id queries, long slot) {
    waiting.computeIfPresent(queries, (id, w) -> new Waiting(w.submit(), Math.min(w.slot(), slot)));
  }

  void release(long delivered, Consumer<Submit> evaluate) {
    for (var all = waiting.values().iterator(); all.hasNext(); ) {
      Waiting next = all.next();
      if (next.slot() <= delivered) {
        all.remove();
        bytes -= weight(next.submit());
        evaluate.accept(next.submit());
      }
    }
  }

  private static int weight(Submit submit) {
    return Value.of(submit.batch().bytes()).weight();
  }
}
