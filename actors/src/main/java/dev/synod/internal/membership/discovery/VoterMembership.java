package dev.synod.internal.membership.discovery;

import dev.synod.internal.Tuning;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.MembershipInput.Learned;
import dev.synod.internal.membership.discovery.MembershipInput.Probe;
import dev.synod.internal.membership.discovery.MembershipInput.Tick;
import dev.synod.internal.membership.identity.DiskGeneration;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.membership.identity.VoterIdentity.Change;
import dev.synod.internal.membership.identity.VoterIdentity.DiskNamed;
import dev.synod.internal.membership.identity.VoterIdentity.GenerationsStored;
import dev.synod.internal.membership.identity.VoterIdentity.RosterStored;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.LoggedBehavior;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Keeps a voter's disk id and roster, and decides whether its memory is good enough to vote. */
public final class VoterMembership extends LoggedBehavior<MembershipInput, Change, VoterIdentity> {
  private static final Logger LOG = LoggerFactory.getLogger(VoterMembership.class);

  /**
   * What the membership needs of its node.
   *
   * @param views is told each new view
   * @param unserved see {@link Hello}
   */
  public record Host(
      Peers peers,
      long incarnation,
      LongSupplier random,
      Consumer<View> views,
      Supplier<List<Integer>> unserved) {}

  private final Host host;
  private final NodeSettings settings;
  private final StorageMonitor monitor;
  private final ActorRef<MembershipInput> mailbox;
  private final TimerScheduler<MembershipInput> timers;
  private final Discovery discovery;
  private long recoveredGeneration;
  private boolean vouchedFor;
  private boolean cleared;

  /** The node's count of writes at the last generation, plus this actor's own since. */
  private long writesCounted;

  private Optional<String> loggedProblem = Optional.empty();

  public static Behavior<MembershipInput> create(Host host, Store store) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(timers -> new VoterMembership(context, timers, host, store)));
  }

  private VoterMembership(
      ActorContext<MembershipInput> context,
      TimerScheduler<MembershipInput> timers,
      Host host,
      Store store) {
    super(context, store);
    this.host = host;
    this.timers = timers;
    settings = host.peers().settings();
    monitor = store.monitor();
    mailbox = context.getSelf();
    discovery = new Discovery(host.peers(), host.incarnation(), host.unserved());
  }

  @Override
  public VoterIdentity emptyState() {
    return VoterIdentity.EMPTY;
  }

  @Override
  public EventHandler<VoterIdentity, Change> eventHandler() {
    return VoterIdentity::after;
  }

  @Override
  public CommandHandler<MembershipInput, Change, VoterIdentity> commandHandler() {
    var builder = newCommandHandlerBuilder();
    builder.forState(identity -> identity.disk() == 0).onAnyCommand(this::uponFirstStart);
    builder
        .forAnyState()
        .onCommand(Hello.class, this::uponHello)
        .onCommand(Tick.class, this::uponTick)
        .onCommand(Learned.class, this::uponLearned)
        .onCommand(Probe.class, this::uponProbe)
        .onCommand(
            MembershipInput.Progressed.class, latest -> run(() -> discovery.progressed(latest)))
        .onCommand(
            MembershipInput.Outdated.class,
            old -> run(() -> discovery.hearOutdated(old.address())));
    return builder.build();
  }

  @Override
  protected void uponRecovery(VoterIdentity identity) {
    recoveredGeneration = identity.generationOf(self(identity));
    if (identity.disk() != 0) {
      publish(identity);
    }
    mailbox.tell(new Tick());
  }

  private Effect<Change, VoterIdentity> uponFirstStart() {
    return store(newDisk()).thenRun(() -> mailbox.tell(new Tick()));
  }

  private Effect<Change, VoterIdentity> uponTick(VoterIdentity identity, Tick tick) {
    boolean settled = cleared && identity.roster().flatMap(Roster::target).isEmpty();
    Tuning tuning = settings.tuning();
    timers.startSingleTimer(tick, settled ? tuning.progressInterval() : tuning.heartbeatInterval());
    if (cleared && monitor.writes() > writesCounted) {
      return storeOwnGeneration(identity);
    }
    logProblem(publish(identity));
    discovery.greetAll(self(identity), identity, false, Optional.empty());
    return proceed(identity);
  }

  private Effect<Change, VoterIdentity> uponHello(VoterIdentity identity, Hello hello) {
    discovery.answer(self(identity), identity, hello);
    if (hello.sender().equals(ProcessId.NOBODY)
        || hello.address().equals(settings.address())
        || !discovery.hear(identity, hello)) {
      return Effect().none();
    }
    publish(identity);
    if (!identity.confirmed() || hello.cluster() != identity.cluster()) {
      return proceed(identity);
    }
    if (hello.generations().stream().anyMatch(point -> isForgotten(identity, point))) {
      LOG.error(
          "Voter {} remembers writes that this node has lost: its data directory is an old copy.",
          hello.sender());
      cleared = false;
      publish(identity);
      // With another disk id it is another process, which no roster lists.
      return store(newDisk()).thenStop();
    }
    // Only an answer is sure to be newer than whatever this disk may have lost.
    vouchedFor |= hello.answers() == host.incarnation() && isMember(identity, hello.sender());
    if (hello.confirmed() && hello.version() > identity.version() && hello.roster().isPresent()) {
      return storeRoster(new RosterStored(hello.roster().get(), true));
    }
    List<DiskGeneration> generations =
        identity.generationsWith(self(identity), hello.generations());
    return cleared && !generations.equals(identity.generations())
        ? store(new GenerationsStored(generations)).thenRun(() -> writesCounted++)
        : proceed(identity);
  }

  private boolean isForgotten(VoterIdentity identity, DiskGeneration point) {
    return point.process().equals(self(identity))
        && point.generation() > recoveredGeneration
        && point.incarnation() != host.incarnation();
  }

  private Effect<Change, VoterIdentity> uponLearned(VoterIdentity identity, Learned learned) {
    return learned.roster().version() > identity.version()
        ? storeRoster(new RosterStored(learned.roster(), true))
        : Effect().none();
  }

  private Effect<Change, VoterIdentity> uponProbe(VoterIdentity identity, Probe probe) {
    discovery.greetAll(self(identity), identity, true, probe.address());
    probe.replyTo().accept(publish(identity));
    return Effect().none();
  }

  /** Takes the next step toward voting, if what has been heard allows one. */
  private Effect<Change, VoterIdentity> proceed(VoterIdentity identity) {
    if (!identity.confirmed()) {
      return forming(identity).nextStep().map(this::storeRoster).orElseGet(() -> Effect().none());
    }
    return !cleared && isVouchedFor(identity) ? storeOwnGeneration(identity) : Effect().none();
  }

  /** One peer's generations have been checked. Waiting for more would stall a partial partition. */
  private boolean isVouchedFor(VoterIdentity identity) {
    return vouchedFor
        || identity.roster().orElseThrow().inForce().stream()
            .anyMatch(configuration -> configuration.voters().equals(List.of(self(identity))));
  }

  private Effect<Change, VoterIdentity> storeOwnGeneration(VoterIdentity identity) {
    ProcessId self = self(identity);
    var point = new DiskGeneration(self, identity.generationOf(self) + 1, host.incarnation());
    writesCounted = monitor.writes() + 1;
    return store(new GenerationsStored(identity.generationsWith(self, List.of(point))))
        .thenRun(
            (VoterIdentity stored) -> {
              cleared = true;
              announce(stored);
            });
  }

  private Effect<Change, VoterIdentity> storeRoster(RosterStored event) {
    return store(event)
        .thenRun(
            (VoterIdentity stored) -> {
              announce(stored);
              mailbox.tell(new Tick());
            });
  }

  private void announce(VoterIdentity identity) {
    publish(identity);
    discovery.greetAll(self(identity), identity, false, Optional.empty());
  }

  private View publish(VoterIdentity identity) {
    View view = discovery.publish(self(identity), identity, cleared, problem(identity));
    host.views().accept(view);
    return view;
  }

  private Optional<String> problem(VoterIdentity identity) {
    ProcessId self = self(identity);
    if (!identity.confirmed()) {
      return discovery.stranded().or(() -> Optional.of(forming(identity).obstacle()));
    }
    if (!isMember(identity, self)) {
      boolean idListed =
          identity.roster().orElseThrow().members().stream()
              .anyMatch(m -> m.name().equals(self.name()));
      return Optional.of(
          idListed
              ? ("Node %1$s does not vote: the roster knows it by another disk, so its data directory"
                      + " was emptied or is an old copy. To readmit it, call replaceVoter(\"%1$s\")"
                      + " or run: synod voters replace %1$s")
                  .formatted(self)
              : ("Node %1$s does not vote: it is not in the roster. To admit it, call addVoter or"
                      + " run: synod voters add %1$s ADDRESS")
                  .formatted(self));
    }
    return cleared
        ? Optional.empty()
        : discovery.stranded().or(() -> Optional.of("Waiting to hear from another voter."));
  }

  private void logProblem(View view) {
    Optional<String> problem = view.problem();
    if (!problem.equals(loggedProblem)) {
      loggedProblem = problem;
      boolean outsider = view.roster().isPresent() && !view.keepsLogs();
      problem.ifPresent(text -> LOG.atLevel(outsider ? Level.WARN : Level.INFO).log(text));
    }
  }

  private Forming forming(VoterIdentity identity) {
    return new Forming(settings, self(identity), identity, discovery.contacts());
  }

  private static boolean isMember(VoterIdentity identity, ProcessId process) {
    return identity.roster().orElseThrow().members().contains(process);
  }

  private DiskNamed newDisk() {
    return new DiskNamed(host.random().getAsLong() | 1);
  }

  private ProcessId self(VoterIdentity identity) {
    return new ProcessId(settings.nodeId().orElseThrow(), identity.disk());
  }
}
