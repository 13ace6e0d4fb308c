package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.protocol.Envelope;
import dev.synod.internal.protocol.Network;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.Comparator;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

/** The node's latest {@link View} and leader, for any thread to read, and its way to its peers. */
public final class Peers {
  private final NodeSettings settings;
  private final LongSupplier clock;
  private final LongSupplier wallClock;
  private final Network network;
  private final LongAdder dropped = new LongAdder();
  private volatile View view = View.UNKNOWN;
  private volatile View forgotten = View.UNKNOWN;
  private volatile ProcessId trusted = ProcessId.NOBODY;

  public Peers(NodeSettings settings, LongSupplier clock, LongSupplier wallClock, Network network) {
    this.settings = settings;
    this.clock = clock;
    this.wallClock = wallClock;
    this.network = network;
  }

  public NodeSettings settings() {
    return settings;
  }

  public long now() {
    return clock.getAsLong();
  }

  /** This node's own, which {@link ClusterClock} compares with the others'. */
  long wallClock() {
    return wallClock.getAsLong();
  }

  public View view() {
    return view;
  }

  void publish(View latest) {
    view = latest;
  }

  /** What a voter knew ends with its incarnation. */
  public void forget() {
    forgotten = view.roster().isPresent() ? view : forgotten;
    view = View.UNKNOWN;
    trusted = ProcessId.NOBODY;
  }

  /** The last view of an earlier incarnation. It serves only to tell callers what is wrong. */
  public View forgotten() {
    return forgotten;
  }

  /** Whom this node's own Ω trusts. */
  public ProcessId trusted() {
    return trusted;
  }

  public void trust(ProcessId leader) {
    trusted = leader;
  }

  /** This node's own choice if it votes, or else a voter that lately said that it leads. */
  public ProcessId leader() {
    View known = view;
    if (known.keepsLogs() && known.roster().orElseThrow().latest().contains(known.self())) {
      return trusted;
    }
    return known.contacts().values().stream()
        .filter(
            contact ->
                isRecent(contact) && contact.hello().leader().equals(contact.hello().sender()))
        .max(Comparator.comparingLong(Contact::heardAt))
        .map(contact -> contact.hello().leader())
        .orElse(ProcessId.NOBODY);
  }

  public boolean isRecent(Contact contact) {
    return isRecent(contact.heardAt());
  }

  boolean isRecent(long time) {
    return now() - time <= 3 * settings.tuning().progressInterval().toNanos();
  }

  public void send(ProcessId to, String group, Message message) {
    String address = view.addressOf(to);
    if (address != null) {
      send(address, group, message);
    }
  }

  public void send(String address, String group, Message message) {
    network.send(address, new Envelope(view.cluster(), group, message));
  }

  /** Counts a message from another cluster or an unknown sender. */
  public void countDropped() {
    dropped.increment();
  }

  public long dropped() {
    return dropped.sum();
  }
}
