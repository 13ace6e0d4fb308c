package dev.synod.testkit.internal.runtime;

import dev.synod.testkit.internal.trace.Trace;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Carries messages between processes, badly. An address is a process's name. */
public final class SimulatedNetwork<M> {
  private static final int ECHOES_PER_PROCESS = 32;

  public enum Verdict {
    PASS,
    DROP,
    HOLD
  }

  public record Packet<M>(long number, Incarnation sender, String to, M message, int bytes) {
    public String from() {
      return sender.process().name();
    }
  }

  /** What all messages to one process must pass, one after another. */
  private static final class Bottleneck {
    long bytesPerSecond;
    long longestQueue;
    long freeAt;
  }

  private record Listener<M>(Incarnation incarnation, Consumer<M> receiver) {}

  /** One direction between two processes. */
  private static final class Link {
    boolean cut;
    long lastArrival;
  }

  private final Simulation simulation;
  private final Chance chance;
  private final Function<M, String> names;
  private final Function<M, String> texts;
  private final Map<String, Listener<M>> listeners = new HashMap<>();
  private final Map<String, Map<String, Link>> links = new HashMap<>();
  private final Map<String, ArrayDeque<Packet<M>>> echoes = new HashMap<>();
  private final Map<String, Bottleneck> bottlenecks = new HashMap<>();
  private final List<Packet<M>> held = new ArrayList<>();
  private NetworkFaults faults = NetworkFaults.NONE;
  private Function<Packet<M>, Verdict> interceptor = packet -> Verdict.PASS;
  private long sent;

  /** Names, such as "WRITE", enter the digest. Texts are computed only for a kept trace. */
  public SimulatedNetwork(
      Simulation simulation, Function<M, String> names, Function<M, String> texts) {
    this.simulation = simulation;
    this.names = names;
    this.texts = texts;
    chance = simulation.chance().fork();
  }

  public void setFaults(NetworkFaults faults) {
    this.faults = faults;
  }

  /** Hands this incarnation's messages to a receiver, on its inbound lane. */
  public void listen(Incarnation incarnation, Consumer<M> receiver) {
    String address = incarnation.process().name();
    listeners.put(address, new Listener<>(incarnation, receiver));
    ArrayDeque<Packet<M>> lastWords = echoes.remove(address);
    if (lastWords != null) {
      lastWords.forEach(packet -> arriveWithin(faults.longDelay().toNanos(), packet));
    }
  }

  /** Limits all that a process receives. A message that would queue for longer is lost. */
  public void slowDown(String to, long bytesPerSecond, Duration longestQueue) {
    Bottleneck bottleneck = bottlenecks.computeIfAbsent(to, address -> new Bottleneck());
    bottleneck.bytesPerSecond = bytesPerSecond;
    bottleneck.longestQueue = longestQueue.toNanos();
    note("slow link", to, "receives " + bytesPerSecond + " bytes a second");
  }

  public void speedUp(String to) {
    bottlenecks.remove(to);
  }

  /** Sends a message that no slow link holds up. */
  public void send(Incarnation sender, String to, M message) {
    send(sender, to, message, 0);
  }

  public void send(Incarnation sender, String to, M message, int bytes) {
    if (!sender.isAlive()) {
      return;
    }
    var packet = new Packet<>(sent++, sender, to, message, bytes);
    record(Trace.Kind.SENT, packet.from(), packet, "");
    switch (interceptor.apply(packet)) {
      case PASS -> transmit(packet);
      case DROP -> drop(packet, "message dropped by script");
      case HOLD -> held.add(packet);
    }
  }

  /** Decides the fate of every message from now on, before any fault does. */
  public void intercept(Function<Packet<M>, Verdict> interceptor) {
    this.interceptor = interceptor;
  }

  public List<Packet<M>> held() {
    return List.copyOf(held);
  }

  /** Lets the chosen held messages arrive now, in the order in which they were sent. */
  public void release(Predicate<Packet<M>> chosen) {
    List<Packet<M>> released = held.stream().filter(chosen).toList();
    held.removeAll(released);
    released.forEach(this::arrive);
  }

  /** Cuts one direction. Messages that are on their way are lost too. */
  public void cutOneWay(String from, String to) {
    link(from, to).cut = true;
    note("one-way partition", from, "cannot reach " + to);
  }

  /** Cuts both directions between two processes, which may still reach each other's peers. */
  public void cut(String one, String other) {
    sever(one, other);
    note("partial partition", one, "is cut from " + other);
  }

  /** Cuts these processes from all others. */
  public void partition(Collection<String> side) {
    for (SimulatedProcess outsider : simulation.processes()) {
      if (!side.contains(outsider.name())) {
        side.forEach(insider -> sever(insider, outsider.name()));
      }
    }
    List<String> sorted = side.stream().sorted().toList();
    if (!sorted.isEmpty()) {
      note("full partition", sorted.get(0), sorted + " are cut from the rest");
    }
  }

  public void heal(String one, String other) {
    link(one, other).cut = false;
    link(other, one).cut = false;
    note("heal", one, "is joined to " + other);
  }

  public void heal() {
    links.values().forEach(from -> from.values().forEach(link -> link.cut = false));
    simulation.counters().count("heal");
    for (SimulatedProcess process : simulation.processes()) {
      simulation.trace().record(Trace.Kind.NOTE, process.name(), "heal");
    }
  }

  private void transmit(Packet<M> packet) {
    Link link = link(packet.from(), packet.to());
    if (link.cut) {
      drop(packet, "message cut off");
      return;
    }
    if (chance.happens(faults.echo())) {
      keepEcho(packet);
    }
    if (chance.happens(faults.loss())) {
      drop(packet, "message lost");
      return;
    }
    long queued = queue(packet);
    if (queued < 0) {
      drop(packet, "message lost to a full queue");
      return;
    }
    long latency = faults.latency().toNanos();
    if (strikes(faults.duplication(), "message duplicated")) {
      arriveWithin(chance.happens(0.9) ? 10 * latency : faults.longDelay().toNanos(), packet);
    }
    if (strikes(faults.delay(), "message delayed")) {
      arriveWithin(faults.longDelay().toNanos(), packet);
    } else if (strikes(faults.reordering(), "message reordered")) {
      arriveWithin(10 * latency, packet);
    } else {
      link.lastArrival = Math.max(link.lastArrival, queued + arrivalWithin(latency));
      simulation.at(link.lastArrival, () -> arrive(packet));
    }
  }

  /** How long the packet takes to pass its recipient's bottleneck, or -1 if it finds no room. */
  private long queue(Packet<M> packet) {
    Bottleneck bottleneck = bottlenecks.get(packet.to());
    if (bottleneck == null) {
      return 0;
    }
    long wait = Math.max(0, bottleneck.freeAt - simulation.now());
    if (wait > bottleneck.longestQueue) {
      return -1;
    }
    long passage = wait + packet.bytes() * 1_000_000_000L / bottleneck.bytesPerSecond;
    bottleneck.freeAt = simulation.now() + passage;
    return passage;
  }

  private void keepEcho(Packet<M> packet) {
    var lastWords = echoes.computeIfAbsent(packet.from(), address -> new ArrayDeque<>());
    lastWords.add(packet);
    if (lastWords.size() > ECHOES_PER_PROCESS) {
      lastWords.remove();
    }
  }

  private void arriveWithin(long nanos, Packet<M> packet) {
    simulation.at(arrivalWithin(nanos), () -> arrive(packet));
  }

  private long arrivalWithin(long nanos) {
    return simulation.now() + chance.nextLong(nanos / 10, nanos + 1);
  }

  private void arrive(Packet<M> packet) {
    Listener<M> listener = listeners.get(packet.to());
    if (link(packet.from(), packet.to()).cut) {
      drop(packet, "message cut off");
    } else if (listener == null || !listener.incarnation().isAlive()) {
      drop(packet, "message to a dead process");
    } else {
      listener.incarnation().executor(Lane.INBOUND).execute(() -> deliver(packet, listener));
    }
  }

  private void deliver(Packet<M> packet, Listener<M> listener) {
    if (!packet.sender().isAlive()) {
      simulation.counters().count("message from a dead incarnation");
    }
    record(Trace.Kind.DELIVERED, packet.to(), packet, "");
    listener.receiver().accept(packet.message());
  }

  private void drop(Packet<M> packet, String reason) {
    simulation.counters().count(reason);
    record(Trace.Kind.DROPPED, packet.to(), packet, reason);
  }

  private boolean strikes(double probability, String fault) {
    boolean strikes = chance.happens(probability);
    if (strikes) {
      simulation.counters().count(fault);
    }
    return strikes;
  }

  private void sever(String one, String other) {
    link(one, other).cut = true;
    link(other, one).cut = true;
  }

  private Link link(String from, String to) {
    return links
        .computeIfAbsent(from, address -> new HashMap<>())
        .computeIfAbsent(to, address -> new Link());
  }

  private void note(String what, String process, String text) {
    simulation.record(Trace.Kind.NOTE, process, what, text);
  }

  private void record(Trace.Kind kind, String process, Packet<M> packet, String remark) {
    M message = packet.message();
    simulation
        .trace()
        .record(
            kind,
            process,
            names.apply(message),
            () ->
                "%s->%s %s%s"
                    .formatted(
                        packet.from(),
                        packet.to(),
                        texts.apply(message),
                        remark.isEmpty() ? "" : " (" + remark + ")"),
            packet.number());
  }
}
