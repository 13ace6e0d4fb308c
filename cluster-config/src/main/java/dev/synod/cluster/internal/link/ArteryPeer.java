package dev.synod.cluster.internal.link;

import dev.synod.internal.membership.discovery.Hello;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage;
import dev.synod.paxos.EventualLeaderDetector.Heartbeat;
import java.util.List;
import org.apache.pekko.actor.ActorRef;
import org.jspecify.annotations.Nullable;

/**
 * The way to one address through Artery. Any thread may send, and the link's receiver does the
 * rest.
 *
 * <p>Hellos and other rare messages go to a selection, which alone finds a restarted peer. The rest
 * go to the actor that sent the peer's last Hello, since a selection copies each payload several
 * times more. A reference without a uid would not do: a starting peer resolves it to dead letters,
 * and Artery's compression table then keeps it so for good.
 */
final class ArteryPeer {
  private static final int TICKS_TO_FORGET = 120;

  /** Artery quarantines a peer that it has sent nothing for hours, so it is kept in use. */
  private static final int TICKS_BETWEEN_HELLOS = 30;

  /** Sends on the peer's behalf. */
  interface Artery {
    void select(String address, Envelope envelope);

    /** The link's own receiver, which is named as the sender where a peer must answer it. */
    @Nullable ActorRef self();
  }

  private final String address;
  private final Artery artery;
  private final Quarantine quarantine;
  private final List<ArteryWindow> windows;
  private volatile @Nullable ActorRef receiver;
  private volatile boolean usedSinceTick;
  private volatile boolean helloDue = true;

  private int unusedTicks;
  private int ticks;

  ArteryPeer(String address, Artery artery, Backlog.Budget budget, Quarantine quarantine) {
    this.address = address;
    this.artery = artery;
    this.quarantine = quarantine;
    windows =
        Traffic.ALL.stream()
            .map(kind -> new ArteryWindow(kind, budget, envelope -> pass(kind, envelope)))
            .toList();
  }

  void send(Traffic traffic, Envelope envelope, int size) {
    usedSinceTick = true;
    if (!quarantine.holdsBack()) {
      windows.get(Traffic.ALL.indexOf(traffic)).send(envelope, size);
    } else if (envelope.message() instanceof Hello && quarantine.takeProbe()) {
      artery.select(address, envelope);
    }
  }

  /** Whether a Hello that the link has carried should go through Artery as well. */
  boolean takeHelloDue() {
    boolean due = helloDue;
    helloDue = false;
    return due;
  }

  boolean isKnown() {
    return receiver != null;
  }

  boolean isQuarantined() {
    return quarantine.isLasting();
  }

  private void pass(Traffic traffic, Envelope envelope) {
    if (quarantine.holdsBack()) {
      return;
    }
    ActorRef known = receiver;
    if (known == null
        || (traffic == Traffic.CONTROL && !(envelope.message() instanceof Heartbeat))) {
      artery.select(address, envelope);
    } else {
      known.tell(envelope, envelope.message() instanceof LinkMessage ? artery.self() : null);
    }
  }

  void greeted(ActorRef sender) {
    boolean restarted = !sender.equals(receiver);
    receiver = sender;
    quarantine.heard(restarted);
    if (restarted) {
      helloDue = true;
      windows.forEach(ArteryWindow::reopen);
    }
  }

  void outdated() {
    receiver = null;
  }

  void echoed(LinkMessage.Echo echo) {
    if (echo.window() >= 0 && echo.window() < windows.size()) {
      windows.get(echo.window()).echoed(echo.sent());
    }
  }

  void quarantined() {
    quarantine.begin();
  }

  void departed() {
    quarantine.beginBriefly();
  }

  /** Once a second. Returns whether this node still sends to the address. */
  boolean tick() {
    unusedTicks = usedSinceTick ? 0 : unusedTicks + 1;
    usedSinceTick = false;
    if (++ticks % TICKS_BETWEEN_HELLOS == 0) {
      helloDue = true;
    }
    quarantine.tick();
    windows.forEach(ArteryWindow::tick);
    return unusedTicks < TICKS_TO_FORGET;
  }

  void close() {
    windows.forEach(ArteryWindow::close);
  }
}
