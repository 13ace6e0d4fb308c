package dev.synod.cluster.internal.link;

import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.LinkMessage.Offer;
import dev.synod.internal.wire.PackedEnvelope;
import io.netty.channel.ConnectTimeoutException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections to one address, whichever end opened them. Any thread may send. All else happens
 * on the control loop.
 */
final class TcpPeer {
  private static final Logger LOG = LoggerFactory.getLogger(Link.class);
  private static final int TICKS_TO_FORGET = 120;

  /** A loop that hangs in a sync closes nothing, and must not collect connections meanwhile. */
  private static final int MAX_CONNECTIONS_OF_A_KIND = 4;

  /** What a peer needs of its node. */
  interface Host {
    LinkContext context();

    Connector connector();

    /** What the peer needs to dial this node, unless this is a client. */
    Optional<Offer> offer();

    /** On any loop. */
    void deliver(String peer, Envelope envelope);

    /** The process at this address has ended. */
    void gone(String peer);
  }

  private final String address;
  private final Host host;
  private final List<Connection> connections = new ArrayList<>();
  private final Map<Traffic, Dialling> dialling = new EnumMap<>(Traffic.class);
  private volatile Map<Traffic, Connection> inUse = Map.of();
  private volatile boolean usedSinceTick;
  private @Nullable Offer offer;
  private int unusedTicks;
  private boolean knownAlive;
  private boolean closed;

  TcpPeer(String address, Host host) {
    this.address = address;
    this.host = host;
    Traffic.ALL.forEach(traffic -> dialling.put(traffic, new Dialling(traffic)));
  }

  /** Returns false if no connection is open. */
  boolean send(Traffic traffic, PackedEnvelope message) {
    if (!usedSinceTick) {
      usedSinceTick = true;
    }
    Map<Traffic, Connection> open = inUse;
    Connection connection = open.get(traffic);
    if (connection == null) {
      // A node whose disk hangs can still be reached there, and say so.
      connection = open.get(Traffic.CONTROL);
    }
    if (connection != null) {
      connection.send(message);
    }
    return connection != null;
  }

  boolean isOpen(Traffic traffic) {
    return inUse.containsKey(traffic);
  }

  private boolean isConnected() {
    return isOpen(Traffic.CONTROL);
  }

  /**
   * Returns whether the offer is news. The port known for a secret stays, as it may be forwarded.
   */
  boolean offered(Offer latest) {
    if (offer != null && latest.secret().equals(offer.secret())) {
      return false;
    }
    offer = latest;
    closeAllBut(Secrets.processOf(latest.secret()));
    dialling.values().forEach(Dialling::hurry);
    review();
    return true;
  }

  void add(Admitted admitted) {
    if (closed || count(admitted.traffic()) >= MAX_CONNECTIONS_OF_A_KIND || isUsurper(admitted)) {
      var unused = admitted.channel().close();
      return;
    }
    closeAllBut(admitted.process());
    var connection =
        new Connection(
            admitted,
            host.context(),
            envelope -> host.deliver(address, envelope),
            () -> host.context().control().post(this::review));
    connections.add(connection);
    connection.start();
  }

  /**
   * Whoever dials only claims an address, as the clone of a voter's disk would. It must wait until
   * the process that is connected falls silent, or Artery tells of a new one at that address.
   */
  private boolean isUsurper(Admitted admitted) {
    return !admitted.dialled()
        && connections.stream()
            .anyMatch(
                each ->
                    each.traffic == Traffic.CONTROL
                        && each.process != admitted.process()
                        && !each.isEnding());
  }

  private void closeAllBut(long process) {
    connections.stream().filter(each -> each.process != process).forEach(Connection::close);
  }

  /** Returns whether this node still sends to the address. */
  boolean tick() {
    unusedTicks = usedSinceTick ? 0 : unusedTicks + 1;
    usedSinceTick = false;
    // A spare connection gets no pings, so it closes once the other end has no use for it either.
    connections.forEach(each -> each.tick(each.equals(inUse.get(each.traffic))));
    return unusedTicks < TICKS_TO_FORGET;
  }

  void close() {
    closed = true;
    inUse = Map.of();
    connections.forEach(Connection::close);
  }

  private void review() {
    if (closed) {
      return;
    }
    connections.removeIf(Connection::isClosed);
    Map<Traffic, Connection> before = inUse;
    Map<Traffic, Connection> chosen = choose();
    inUse = chosen;
    chosen.forEach(
        (traffic, connection) -> {
          if (!connection.equals(before.get(traffic))) {
            opened(connection);
          }
        });
    if (offer != null && isConnected() != before.containsKey(Traffic.CONTROL)) {
      LOG.info("The link to {} is {}", address, isConnected() ? "up" : "down");
    }
    dialling.values().forEach(Dialling::dialIfNeeded);
  }

  /** If both ends dialled at once, both choose the newest connection that the lower one made. */
  private Map<Traffic, Connection> choose() {
    boolean lower = host.context().address().compareTo(address) < 0;
    var chosen = new EnumMap<Traffic, Connection>(Traffic.class);
    for (Connection each : connections) {
      if (each.isOpen()) {
        chosen.merge(
            each.traffic,
            each,
            (older, newer) -> older.dialled == lower && newer.dialled != lower ? older : newer);
      }
    }
    return chosen;
  }

  private void opened(Connection connection) {
    dialling.forEach(
        (traffic, dialler) -> {
          if (traffic == connection.traffic || connection.traffic == Traffic.CONTROL) {
            dialler.hurry();
          }
        });
    if (connection.traffic == Traffic.CONTROL) {
      knownAlive = true;
      host.offer().map(Link::envelopeOf).map(PackedEnvelope::of).ifPresent(connection::send);
    }
  }

  private long count(Traffic traffic) {
    return connections.stream().filter(each -> each.traffic == traffic).count();
  }

  /** The attempts to connect for one kind of traffic, with pauses that grow until one opens. */
  private final class Dialling {
    private static final int ATTEMPTS_TO_REPORT = 12;
    private static final int EAGER_ATTEMPTS = 70;

    private final Traffic traffic;
    private int attempts;
    private boolean underWay;
    private @Nullable Future<?> pause;

    Dialling(Traffic traffic) {
      this.traffic = traffic;
    }

    void hurry() {
      attempts = 0;
      if (pause != null) {
        pause.cancel(false);
        pause = null;
      }
    }

    void dialIfNeeded() {
      if (isNeeded() && !underWay && pause == null) {
        pause = host.context().control().schedule(this::dial, pauseMillis(), TimeUnit.MILLISECONDS);
      }
    }

    private boolean isNeeded() {
      return !closed
          && offer != null
          && count(traffic) == 0
          && (traffic == Traffic.CONTROL || isConnected());
    }

    /**
     * A dying process may still accept a connection, so the first few follow each other closely.
     */
    private long pauseMillis() {
      return attempts > EAGER_ATTEMPTS ? 10_000 : (1L << Math.min(attempts, 10)) - 1;
    }

    private void dial() {
      pause = null;
      Offer dialled = offer;
      if (dialled == null || !isNeeded()) {
        return;
      }
      attempts++;
      underWay = true;
      var unused =
          host.connector()
              .dial(address, dialled, traffic)
              .whenComplete(
                  (done, failure) -> {
                    underWay = false;
                    if (failure != null && traffic == Traffic.CONTROL && dialled.equals(offer)) {
                      failed(dialled, failure.getCause());
                    }
                    dialIfNeeded();
                  });
    }

    private void failed(Offer dialled, @Nullable Throwable cause) {
      if (isConnected()) {
        return;
      }
      // The kernel refuses at once for a process that has died, long before any timeout could tell.
      if (knownAlive
          && cause instanceof ConnectException
          && !(cause instanceof ConnectTimeoutException)) {
        knownAlive = false;
        host.gone(address);
      }
      if (attempts == ATTEMPTS_TO_REPORT) {
        LOG.info(
            "The link cannot reach {} on port {}, so Artery carries its traffic: {}",
            address,
            dialled.port(),
            String.valueOf(cause));
      }
    }
  }
}
