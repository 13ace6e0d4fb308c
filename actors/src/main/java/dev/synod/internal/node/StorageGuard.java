package dev.synod.internal.node;

import dev.synod.internal.storage.PluginStarter;
import dev.synod.internal.storage.Provenance;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.internal.storage.Volume;
import dev.synod.status.NodeStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the voter while its storage is fit for it. Damaged storage is set aside and the voter begins
 * again on empty files, but only once its peers are known to hold what it has lost. Until then the
 * files may be the only copy, and nothing touches them.
 *
 * <p>It does one thing at a time, in rounds: examine, ask the peers, stop the voter, set aside.
 */
final class StorageGuard {
  private static final Logger LOG = LoggerFactory.getLogger(StorageGuard.class);
  private static final String STORAGE = "storage";

  sealed interface Input {}

  private record Examine() implements Input {}

  private record Examined(Volume.Health health) implements Input {}

  private record Heard(Witnesses witnesses) implements Input {}

  private record Moved(String folder) implements Input {}

  private record Failed(Throwable cause) implements Input {}

  private final ActorContext<Input> context;
  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final BiFunction<String, Duration, CompletionStage<NodeStatus>> statusOf;
  private final Supplier<Behavior<?>> voter;
  private final String self;
  private @Nullable ActorRef<?> running;
  private String loggedDamage = "";

  private boolean peersHeldAll;

  /** Runs once the voter and all its actors have stopped. */
  private Runnable afterStop = () -> {};

  static Behavior<Input> create(
      NodeContext node,
      BiFunction<String, Duration, CompletionStage<NodeStatus>> statusOf,
      Supplier<Behavior<?>> voter) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> new StorageGuard(context, timers, node, statusOf, voter).behavior()));
  }

  private StorageGuard(
      ActorContext<Input> context,
      TimerScheduler<Input> timers,
      NodeContext node,
      BiFunction<String, Duration, CompletionStage<NodeStatus>> statusOf,
      Supplier<Behavior<?>> voter) {
    this.context = context;
    this.timers = timers;
    this.node = node;
    this.statusOf = statusOf;
    this.voter = voter;
    self = node.peers().settings().nodeId().orElseThrow();
  }

  private Behavior<Input> behavior() {
    Adapter.actorOf(context, PluginStarter.props(node.store(STORAGE, "node")));
    examine();
    return Behaviors.receive(Input.class)
        .onMessage(Examine.class, due -> run(this::examine))
        .onMessage(Examined.class, examined -> run(() -> uponHealth(examined.health())))
        .onMessage(Heard.class, heard -> run(() -> uponWitnesses(heard.witnesses())))
        .onMessage(Moved.class, moved -> run(() -> uponMoved(moved.folder())))
        .onMessage(Failed.class, failed -> run(() -> uponFailure(failed.cause())))
        .onSignal(Terminated.class, ended -> run(this::uponVoterStopped))
        .build();
  }

  private void examine() {
    await(node.environment().volume().examine(), Examined::new);
  }

  private void examineLater() {
    timers.startSingleTimer(new Examine(), node.tuning().progressInterval().dividedBy(2));
  }

  private void uponHealth(Volume.Health health) {
    StorageMonitor monitor = node.monitor();
    health.damage().ifPresent(monitor::damaged);
    health
        .failure()
        .ifPresentOrElse(why -> monitor.failed(STORAGE, why), () -> monitor.recovered(STORAGE));
    if (health.failure().isEmpty()) {
      monitor.opened(health.provenance());
    }
    if (running == null && health.failure().isEmpty()) {
      running =
          context.spawnAnonymous(
              Restarter.of(voter, node.controlDispatcher()), node.controlDispatcher());
      context.watch(running);
    }
    Optional<String> damage = monitor.damage();
    if (damage.isEmpty()) {
      examineLater();
      return;
    }
    if (!damage.get().equals(loggedDamage)) {
      loggedDamage = damage.get();
      LOG.error("Synod's storage is damaged: {}", monitor.error().orElse(loggedDamage));
    }
    if (health.failure().isPresent()) {
      stopVoterThen(this::askPeers);
    } else if (health.provenance().equals(Provenance.UNKNOWN)) {
      LOG.error("Only Synod's own plugins can heal. Empty this voter's storage, and replace it.");
    } else {
      // The groups that are sound go on, should the peers be long in coming.
      askPeers();
    }
  }

  private void askPeers() {
    Set<String> asked = new TreeSet<>(node.peers().settings().voters().keySet());
    asked.addAll(node.peers().view().addresses().keySet());
    asked.remove(self);
    CompletionStage<List<NodeStatus>> answers = CompletableFuture.completedFuture(List.of());
    for (String peer : asked) {
      answers =
          answers.thenCombine(
              statusOf
                  .apply(peer, node.tuning().progressInterval())
                  .handle((status, silence) -> Stream.ofNullable(status)),
              (earlier, answer) -> Stream.concat(earlier.stream(), answer).toList());
    }
    await(answers, all -> new Heard(new Witnesses(asked, all)));
  }

  /** It takes two rounds, in which peers that were struck at the same moment find that out. */
  private void uponWitnesses(Witnesses witnesses) {
    boolean before = peersHeldAll;
    peersHeldAll = witnesses.holdAllWithout(self);
    if (before && peersHeldAll) {
      stopVoterThen(this::setAside);
    } else {
      timers.startSingleTimer(new Examine(), node.tuning().progressInterval());
    }
  }

  private void stopVoterThen(Runnable next) {
    if (running == null) {
      next.run();
    } else {
      afterStop = next;
      context.stop(running);
    }
  }

  private void uponVoterStopped() {
    running = null;
    Runnable next = afterStop;
    afterStop = () -> {};
    next.run();
  }

  private void setAside() {
    String folder = "damaged-%08x".formatted((int) node.environment().random().getAsLong());
    await(node.environment().volume().setAside(folder), Moved::new);
  }

  private void uponMoved(String folder) {
    LOG.warn(
        "Synod has set its damaged files aside in {}, and fetches the state from the other voters."
            + " Delete that folder once this voter is ready.",
        folder);
    node.monitor().renewed();
    peersHeldAll = false;
    loggedDamage = "";
    examine();
  }

  private void uponFailure(Throwable cause) {
    LOG.error("Synod could not set its damaged files aside: {}", Restarter.describe(cause));
    examineLater();
  }

  private <T> void await(CompletionStage<T> step, Function<T, Input> result) {
    context.pipeToSelf(step, (value, e) -> e == null ? result.apply(value) : new Failed(e));
  }

  private static Behavior<Input> run(Runnable step) {
    step.run();
    return Behaviors.same();
  }
}
