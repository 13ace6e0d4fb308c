package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import dev.synod.journal.internal.disk.DiskSetup;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinTask;
import java.util.function.BooleanSupplier;
import org.apache.pekko.actor.ActorPath;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.actor.setup.Setup;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.event.Logging;
import org.apache.pekko.persistence.Persistence;
import org.apache.pekko.serialization.SerializationExtension;
import org.jspecify.annotations.Nullable;

/**
 * One actor system without threads, which hosts many incarnations and routes each task to a lane of
 * the incarnation that owns it.
 *
 * <p>Pekko's own actors, such as the guardians, belong to no incarnation. They run right after the
 * step that woke them, and take neither time nor randomness, so a run cannot tell what the system
 * did before.
 */
public final class ActorHost extends Setup {
  /** Divides the number that makes a root's name unique from the name that it was given. */
  static final char ROOT_SEPARATOR = '~';

  private static final ThreadLocal<@Nullable ActorHost> DRIVEN = new ThreadLocal<>();
  private static final Comparator<Resident> OLDEST_FIRST =
      Comparator.comparingLong(resident -> resident.mailbox().birthOrder());

  private record Birth(SimulatedMailbox mailbox, Incarnation owner) {}

  private record Resident(SimulatedMailbox mailbox, LaneQueue lane, Runnable turn) {}

  private final Thread thread = Thread.currentThread();
  private final Map<String, Incarnation> ownersOfTopLevelActors = new HashMap<>();
  private final IdentityHashMap<Runnable, Resident> residents = new IdentityHashMap<>(1 << 13);
  private final ArrayDeque<Runnable> sharedTasks = new ArrayDeque<>();
  private final List<Resident> signalled = new ArrayList<>();
  private final StoragePlugins.Catalog storage;
  private final org.apache.pekko.actor.ActorSystem classic;
  private final ActorSystem<Void> system;
  private @Nullable Birth starting;
  private @Nullable Incarnation current;
  private volatile @Nullable IllegalStateException intrusion;
  private boolean intact = true;
  private long actorsBorn;
  private int incarnations;

  ActorHost(Config config, StoragePlugins.Catalog storage) {
    this.storage = storage;
    LogCapture.install();
    classic =
        org.apache.pekko.actor.ActorSystem.create(
            "simulation",
            ActorSystemSetup.create(BootstrapSetup.create(config), this, diskSetup()));
    system = Adapter.toTyped(classic);
    SerializationExtension.get(classic);
    ((VirtualScheduler) classic.scheduler()).findCallerWith(() -> current);
    Persistence.get(classic);
    var errors =
        classic.actorOf(
            Props.create(LogCapture.ClassicErrors.class, LogCapture.ClassicErrors::new));
    classic.eventStream().subscribe(errors, Logging.Error.class);
    for (Lane lane : Lane.values()) {
      // An empty dispatcher sets a timer to shut itself down, which a run would notice.
      Adapter.spawnAnonymous(classic, Behaviors.empty(), on(lane));
    }
    settle();
  }

  static ActorHost of(org.apache.pekko.actor.ActorSystem.Settings settings) {
    return settings.setup().get(ActorHost.class).orElseThrow();
  }

  /** The incarnation whose step the calling thread is taking, if any. */
  public static @Nullable Incarnation runningOnThisThread() {
    ActorHost host = DRIVEN.get();
    return host == null ? null : host.current;
  }

  public ActorSystem<Void> system() {
    return system;
  }

  int incarnations() {
    return incarnations;
  }

  /** False once a step was cut short, which may have left Pekko's own actors in any state. */
  boolean isIntact() {
    return intact;
  }

  StoragePlugins admit(Incarnation incarnation) {
    StoragePlugins plugins =
        storage.plugins(incarnations++, incarnation.process().disk().segmentSize());
    ownersOfTopLevelActors.put(plugins.journalId(), incarnation);
    ownersOfTopLevelActors.put(plugins.snapshotStoreId(), incarnation);
    return plugins;
  }

  <T> ActorRef<T> spawn(Incarnation owner, Behavior<T> behavior, String name, Lane lane) {
    String unique = Integer.toString(ownersOfTopLevelActors.size()) + ROOT_SEPARATOR + name;
    ownersOfTopLevelActors.put(unique, owner);
    return Adapter.spawn(classic, behavior, unique, on(lane));
  }

  /** Runs steps, with the log captured. */
  boolean drive(BooleanSupplier steps) {
    checkThread();
    ActorHost outer = DRIVEN.get();
    DRIVEN.set(this);
    try {
      settle();
      boolean result = steps.getAsBoolean();
      if (intrusion != null) {
        throw intrusion;
      }
      return result;
    } catch (RuntimeException | Error e) {
      intact = false;
      throw e;
    } finally {
      DRIVEN.set(outer);
    }
  }

  /** Makes new tasks and timers belong to this incarnation. Returns the one that they did. */
  @Nullable Incarnation enter(@Nullable Incarnation incarnation) {
    Incarnation outer = current;
    current = incarnation;
    return outer;
  }

  SimulatedMailbox newMailbox(org.apache.pekko.actor.ActorRef actor) {
    ActorPath top = actor.path();
    while (!top.parent().parent().equals(top.root())) {
      top = top.parent();
    }
    Incarnation owner = ownersOfTopLevelActors.get(top.name());
    var mailbox = new SimulatedMailbox(this, actor, owner, actorsBorn++);
    if (owner != null) {
      starting = new Birth(mailbox, owner);
      if (top.parent().name().equals("user")) {
        owner.actorStarted(mailbox);
      }
    }
    return mailbox;
  }

  /** Takes what a dispatcher would run: an actor's turn, which is a ForkJoinTask, or a callback. */
  void submit(Lane lane, Runnable task) {
    checkThread();
    if (task instanceof ForkJoinTask) {
      submitTurn(lane, task);
    } else if (current != null) {
      current.lane(lane).add(task);
    } else {
      sharedTasks.add(task);
    }
  }

  private void submitTurn(Lane lane, Runnable turn) {
    Resident resident = residents.get(turn);
    if (resident == null && starting != null) {
      // Pekko submits an actor's first turn right after it creates the mailbox.
      resident = new Resident(starting.mailbox(), starting.owner().lane(lane), turn);
      residents.put(turn, resident);
      starting = null;
    }
    if (resident == null) {
      sharedTasks.add(turn);
    } else if (resident.mailbox().hasMessages()) {
      resident.lane().add(turn);
    } else {
      signalled.add(resident);
    }
  }

  /** Finishes a step. */
  void settle() {
    for (Runnable task = sharedTasks.poll(); task != null; task = sharedTasks.poll()) {
      task.run();
    }
    if (!signalled.isEmpty()) {
      // Pekko stops children and notifies watchers in the hash order of their random uids.
      signalled.sort(OLDEST_FIRST);
      signalled.forEach(resident -> resident.lane().add(resident.turn()));
      signalled.clear();
    }
  }

  void checkThread() {
    if (!Thread.currentThread().equals(thread)) {
      var refusal =
          new IllegalStateException(
              "a simulation stays on the thread that began it, but was called from "
                  + Thread.currentThread().getName());
      intrusion = refusal;
      throw refusal;
    }
  }

  private DiskSetup diskSetup() {
    return DiskSetup.create(
        directory -> runningIncarnation().process().disk().mount(directory.getName(1).toString()),
        () -> runningIncarnation().chance().nextLong());
  }

  private Incarnation runningIncarnation() {
    if (current == null) {
      throw new IllegalStateException("only a simulated process can open a disk");
    }
    return current;
  }

  private static DispatcherSelector on(Lane lane) {
    return DispatcherSelector.fromConfig(lane.dispatcherId());
  }
}
