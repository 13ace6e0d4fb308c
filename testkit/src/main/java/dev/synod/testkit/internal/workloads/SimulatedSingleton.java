package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.singleton.Candidacy;
import dev.synod.internal.builtin.singleton.Contacts;
import dev.synod.internal.builtin.singleton.SingletonManager;
import dev.synod.internal.builtin.singleton.SingletonSettings;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.cluster.SimulatedNode;
import dev.synod.testkit.internal.runtime.Incarnation;
import dev.synod.testkit.internal.runtime.Lane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/**
 * One singleton across simulated processes. It checks that no instance acts once a later one has
 * started, that the earlier one has stopped by then unless it was paused, and that no message is
 * taken twice. Messages between managers bypass the simulated network.
 */
public final class SimulatedSingleton {
  /** How long a process that wakes from a pause may take to stop its instance. */
  private static final long WAKING_NANOS = Duration.ofMillis(100).toNanos();

  private static final Duration WORK_INTERVAL = Duration.ofMillis(50);

  /** It asks an instance to stop, which then goes on working for as long as this says. */
  private record WindDown(Duration time) {}

  private enum Signal {
    WORK,
    STOP
  }

  /** One run of the singleton's behavior. */
  public static final class Instance {
    public final SimulatedNode.Running at;
    public final long token;
    public final long startedAt;
    private boolean stopped;
    private long interruptions;
    private long pausedAt = Long.MIN_VALUE / 2;

    private Instance(SimulatedNode.Running at, long token, long startedAt) {
      this.at = at;
      this.token = token;
      this.startedAt = startedAt;
      interruptions = at.home.interruptions();
    }

    public boolean isAlive() {
      return !stopped && at.home.isAlive();
    }
  }

  public final List<Instance> instances = new ArrayList<>();

  /** The numbers of the messages that were taken, in order. */
  public final Set<Long> taken = new LinkedHashSet<>();

  private final SimulatedCluster cluster;
  private final SingletonSettings settings;
  private final Map<SimulatedNode.Running, ActorRef<Object>> managers = new LinkedHashMap<>();
  private final List<ActorRef<Object>> contacts = new ArrayList<>();
  private long sent;

  public SimulatedSingleton(SimulatedCluster cluster, SingletonSettings settings) {
    this.cluster = cluster;
    this.settings = settings;
    cluster.checkAtEveryStep(() -> instances.forEach(this::notePause));
  }

  /** Lets this process run it. On a clean stop it goes on working for {@code windDown}. */
  public void stand(SimulatedNode.Running at, Duration windDown) {
    var candidacy =
        new Candidacy<Object>(
            token -> behavior(at, token),
            windDown.isZero() ? Optional.empty() : Optional.of(new WindDown(windDown)),
            Props.empty());
    tell(at, new SingletonManager.Stand(candidacy));
  }

  public CompletionStage<Done> leave(SimulatedNode.Running at) {
    var left = new CompletableFuture<Done>();
    tell(at, new SingletonManager.Leave(left));
    return left;
  }

  /** Sends a message through this process's proxy, and returns its number. */
  public long send(SimulatedNode.Running from) {
    tell(from, ++sent);
    return sent;
  }

  /** Makes the singleton stop by itself. */
  public void quit(SimulatedNode.Running from) {
    tell(from, Signal.STOP);
  }

  public Optional<Instance> running() {
    return instances.stream().filter(Instance::isAlive).reduce((earlier, later) -> later);
  }

  private void tell(SimulatedNode.Running at, Object message) {
    ActorRef<Object> manager = managers.computeIfAbsent(at, this::startManager);
    at.run(() -> manager.tell(message));
  }

  private ActorRef<Object> startManager(SimulatedNode.Running at) {
    // A serialized reference has a random uid, which would make runs differ.
    var numbered =
        new Contacts() {
          @Override
          public String of(ActorRef<Object> actor) {
            contacts.add(actor);
            return Integer.toString(contacts.size() - 1);
          }

          @Override
          public ActorRef<Object> resolve(String contact) {
            return contacts.get(Integer.parseInt(contact));
          }
        };
    return at.home.spawn(
        SingletonManager.create("one", at.node.leases(), settings, numbered),
        "singleton",
        Lane.DEFAULT);
  }

  private Behavior<Object> behavior(SimulatedNode.Running at, long token) {
    var instance = new Instance(at, token, cluster.simulation.now());
    start(instance);
    return Behaviors.withTimers(
        timers -> {
          timers.startTimerWithFixedDelay(Signal.WORK, WORK_INTERVAL);
          return Behaviors.receive(Object.class)
              .onMessageEquals(Signal.STOP, Behaviors::stopped)
              .onAnyMessage(
                  message -> {
                    act(instance, message);
                    if (message instanceof WindDown windDown) {
                      timers.startSingleTimer(Signal.STOP, windDown.time());
                    }
                    return Behaviors.same();
                  })
              .onSignal(
                  PostStop.class,
                  stop -> {
                    instance.stopped = true;
                    return Behaviors.same();
                  })
              .build();
        });
  }

  private void start(Instance next) {
    cluster.count("singleton started");
    for (Instance earlier : instances) {
      notePause(earlier);
      if (earlier.token >= next.token) {
        cluster.violate(
            "The singleton starts with token %d, after token %d", next.token, earlier.token);
      }
      if (earlier.isAlive() && cluster.simulation.now() - earlier.pausedAt > WAKING_NANOS) {
        cluster.violate(
            "The singleton starts on %s while it runs on %s", next.at.name(), earlier.at.name());
      }
    }
    instances.add(next);
  }

  private void act(Instance instance, Object message) {
    Instance latest = instances.get(instances.size() - 1);
    if (latest.token != instance.token) {
      cluster.violate(
          "The singleton acts on %s after its successor has started on %s",
          instance.at.name(), latest.at.name());
    }
    if (message instanceof Long number && !taken.add(number)) {
      cluster.violate("The singleton takes message %d twice", number);
    }
  }

  private void notePause(Instance instance) {
    Incarnation home = instance.at.home;
    if (instance.isAlive()
        && (!home.isRunning() || home.interruptions() != instance.interruptions)) {
      instance.interruptions = home.interruptions();
      instance.pausedAt = cluster.simulation.now();
    }
  }
}
