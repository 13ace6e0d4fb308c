package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage.AskEcho;
import java.util.List;
import java.util.function.Consumer;

/**
 * Lets only so many bytes of one kind of traffic to one peer into Artery, whose queue is bounded by
 * count alone and is the host's too. The peer's echoes show how far that queue has drained.
 */
final class ArteryWindow {
  static final int CONSENSUS_BYTES = 1 << 20;
  static final int OTHER_BYTES = 512 << 10;

  /** So that the smallest messages, too, leave room among Artery's 3,072. */
  static final int MIN_WEIGHT = 1024;

  private static final int TICKS_TO_DISCARD = 5;

  private record Weighed(Envelope envelope, int weight) {}

  private final Traffic traffic;
  private final int limit;
  private final Backlog<Weighed> backlog;
  private final Consumer<Envelope> artery;
  private long sent;
  private long asked;
  private long echoed;
  private int blockedTicks;

  ArteryWindow(Traffic traffic, Backlog.Budget budget, Consumer<Envelope> artery) {
    this.traffic = traffic;
    this.artery = artery;
    limit = traffic == Traffic.CONSENSUS ? CONSENSUS_BYTES : OTHER_BYTES;
    backlog = new Backlog<>(budget);
  }

  synchronized void send(Envelope envelope, int size) {
    // A heartbeat that has waited is worse than none.
    if (traffic != Traffic.CONTROL || !isFull()) {
      backlog.offer(new Weighed(envelope, Math.max(size, MIN_WEIGHT)), size);
      release();
    }
  }

  synchronized void echoed(long through) {
    if (through > echoed && through <= sent) {
      echoed = through;
      blockedTicks = 0;
      release();
    }
  }

  /** The peer has restarted, and will echo nothing that was sent before. */
  synchronized void reopen() {
    echoed(sent);
  }

  /** Once a second. Artery may have lost the question or the echo. */
  synchronized void tick() {
    blockedTicks = isFull() ? blockedTicks + 1 : 0;
    if (blockedTicks > 1) {
      askForEcho();
    }
    if (blockedTicks >= TICKS_TO_DISCARD) {
      backlog.clear();
    }
  }

  void close() {
    backlog.close();
  }

  private boolean isFull() {
    return sent - echoed >= limit;
  }

  private void release() {
    while (!isFull()) {
      List<Weighed> next = backlog.take(1);
      if (next.isEmpty()) {
        return;
      }
      sent += next.get(0).weight();
      artery.accept(next.get(0).envelope());
      if (sent - asked >= limit / 4) {
        askForEcho();
      }
    }
  }

  private void askForEcho() {
    asked = sent;
    artery.accept(Link.envelopeOf(new AskEcho(Traffic.ALL.indexOf(traffic), sent)));
  }
}
