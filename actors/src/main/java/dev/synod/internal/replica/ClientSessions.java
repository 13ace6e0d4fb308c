package dev.synod.internal.replica;

import dev.synod.internal.protocol.Batch;
import dev.synod.internal.replica.MachineImage.SessionImage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One number for each caller: the last batch that was applied. The least recently active caller is
 * forgotten first. Numbers are never reused, so a forgotten session cannot come back to life.
 */
final class ClientSessions {
  static final class Session {
    final long number;
    long applied;

    private Session(long number, long applied) {
      this.number = number;
      this.applied = applied;
    }
  }

  /** In order of activity in the log, never of lookups, so that it is the same on every replica. */
  private final Map<Long, Session> byCaller = new LinkedHashMap<>();

  private long opened;

  ClientSessions(long opened, List<SessionImage> images) {
    this.opened = opened;
    images.forEach(s -> byCaller.put(s.caller(), new Session(s.number(), s.applied())));
  }

  @Nullable Session find(long caller) {
    return byCaller.get(caller);
  }

  Session open(long caller, int limit) {
    Session session = byCaller.computeIfAbsent(caller, unused -> new Session(++opened, 0));
    touch(caller, session);
    keepLatest(limit);
    return session;
  }

  void keepLatest(int limit) {
    for (var oldest = byCaller.values().iterator(); byCaller.size() > limit; oldest.remove()) {
      oldest.next();
    }
  }

  int size() {
    return byCaller.size();
  }

  void applied(Batch batch, Session session) {
    session.applied = batch.sequence();
    touch(batch.caller(), session);
  }

  long opened() {
    return opened;
  }

  List<SessionImage> images() {
    return byCaller.entrySet().stream()
        .map(e -> new SessionImage(e.getKey(), e.getValue().number, e.getValue().applied))
        .toList();
  }

  private void touch(long caller, Session session) {
    byCaller.remove(caller);
    byCaller.put(caller, session);
  }
}
