package dev.synod.internal.membership.discovery;

import dev.synod.internal.Tuning;
import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.NodeSettings;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.MembershipInput.Learned;
import dev.synod.internal.membership.discovery.MembershipInput.Probe;
import dev.synod.internal.membership.discovery.MembershipInput.Tick;
import dev.synod.internal.membership.identity.DiskGeneration;
import dev.synod.internal.membership.identity.VoterIdentity;
import dev.synod.internal.membership.identity.VoterIdentity.Change;
import dev.synod.internal.membership.identity.VoterIdentity.DiskNamed;
import dev.synod.internal.membership.identity.VoterIdentity.MarksStored;
import dev.synod.internal.membership.identity.VoterIdentity.RosterStored;
import dev.synod.internal.storage.LoggedBehavior;
import dev.synod.internal.storage.StorageMonitor;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Optional;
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
   * @param changed called when the view has another roster, or this voter is cleared
   */
  public record Host(
      Peers directory,
      long incarnation,
      LongSupplier random,
      Supplier<ChangeProgress> readiness,
      Runnable changed) {}

  private final Host host;
  private final NodeSettings settings;
  private final StorageMonitor monitor;
  private final ActorRef<MembershipInput> mailbox;
  private final TimerScheduler<MembershipInput> timers;
  private final Discovery greeter;
  private long recoveredGeneration;
  private boolean vouchedFor;
  private boolean cleared;

  /** The node's count of writes at the last mark, plus this actor's own since. */
  private long writesMarked;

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
    settings = host.directory().settings();
    monitor = store.monitor();
    mailbox = context.getSelf();
    greeter = new Discovery(host.directory(), host.incarnation(), host.readiness());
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
    builder.forState(memory -> memory.disk() == 0).onAnyCommand(this::uponFirstStart);
    builder
        .forAnyState()
        .onCommand(Hello.class, this::uponHello)
        .onCommand(Tick.class, this::uponTick)
        .onCommand(Learned.class, this::uponLearned)
        .onCommand(Probe.class, this::uponProbe);
    return builder.build();
  }

  @Override
  protected void uponRecovery(VoterIdentity memory) {
    recoveredGeneration = memory.generationOf(self(memory));
    if (memory.disk() != 0) {
      publish(memory);
      host.changed().run();
    }
    mailbox.tell(new Tick());
  }

  private Effect<Change, VoterIdentity> uponFirstStart() {
    return store(newDisk()).thenRun(() -> mailbox.tell(new Tick()));
  }

  private Effect<Change, VoterIdentity> uponTick(VoterIdentity memory, Tick tick) {
    boolean settled = cleared && memory.roster().flatMap(Roster::target).isEmpty();
    Tuning tuning = settings.tuning();
    timers.startSingleTimer(tick, settled ? tuning.progressInterval() : tuning.heartbeatInterval());
    if (cleared && monitor.writes() > writesMarked) {
      return storeOwnMark(memory);
    }
    publish(memory);
    logProblem();
    greeter.greetAll(self(memory), memory, false, Optional.empty());
    return proceed(memory);
  }

  private Effect<Change, VoterIdentity> uponHello(VoterIdentity memory, Hello hello) {
    greeter.answer(self(memory), memory, hello);
    if (hello.sender().equals(ProcessId.NOBODY)
        || hello.address().equals(settings.address())
        || !greeter.hear(memory, hello)) {
      return Effect().none();
    }
    publish(memory);
    if (!memory.confirmed() || hello.cluster() != memory.cluster()) {
      return proceed(memory);
    }
    if (hello.marks().stream().anyMatch(mark -> isForgotten(memory, mark))) {
      LOG.error(
          "Voter {} remembers writes that this node has lost: its data directory is an old copy.",
          hello.sender());
      greeter.publish(self(memory), memory, false, Optional.empty());
      // With another disk id it is another process, which no roster lists.
      return store(newDisk()).thenStop();
    }
    // Only an answer is sure to be newer than whatever this disk may have lost.
    vouchedFor |= hello.answers() == host.incarnation() && isMember(memory, hello.sender());
    if (hello.confirmed() && hello.version() > memory.version() && hello.roster().isPresent()) {
      return storeRoster(new RosterStored(hello.roster().get(), true));
    }
    List<DiskGeneration> marks = memory.marksWith(self(memory), hello.marks());
    return cleared && !marks.equals(memory.marks())
        ? store(new MarksStored(marks)).thenRun(() -> writesMarked++)
        : proceed(memory);
  }

  private boolean isForgotten(VoterIdentity memory, DiskGeneration mark) {
    return mark.process().equals(self(memory))
        && mark.generation() > recoveredGeneration
        && mark.incarnation() != host.incarnation();
  }

  private Effect<Change, VoterIdentity> uponLearned(VoterIdentity memory, Learned learned) {
    return learned.roster().version() > memory.version()
        ? storeRoster(new RosterStored(learned.roster(), true))
        : Effect().none();
  }

  private Effect<Change, VoterIdentity> uponProbe(VoterIdentity memory, Probe probe) {
    greeter.greetAll(self(memory), memory, true, probe.address());
    return Effect().none();
  }

  /** Takes the next step toward voting, if what has been heard allows one. */
  private Effect<Change, VoterIdentity> proceed(VoterIdentity memory) {
    if (!memory.confirmed()) {
      return forming(memory).nextStep().map(this::storeRoster).orElseGet(() -> Effect().none());
    }
    return !cleared && isVouchedFor(memory) ? storeOwnMark(memory) : Effect().none();
  }

  /** One peer's marks have been checked. Waiting for more would stall a partial partition. */
  private boolean isVouchedFor(VoterIdentity memory) {
    return vouchedFor
        || memory.roster().orElseThrow().inForce().stream()
            .anyMatch(configuration -> configuration.voters().equals(List.of(self(memory))));
  }

  private Effect<Change, VoterIdentity> storeOwnMark(VoterIdentity memory) {
    ProcessId self = self(memory);
    var mark = new DiskGeneration(self, memory.generationOf(self) + 1, host.incarnation());
    writesMarked = monitor.writes() + 1;
    return store(new MarksStored(memory.marksWith(self, List.of(mark))))
        .thenRun(
            (VoterIdentity stored) -> {
              boolean news = !cleared;
              cleared = true;
              announce(stored, news);
            });
  }

  private Effect<Change, VoterIdentity> storeRoster(RosterStored event) {
    return store(event)
        .thenRun(
            (VoterIdentity stored) -> {
              announce(stored, true);
              mailbox.tell(new Tick());
            });
  }

  private void announce(VoterIdentity memory, boolean news) {
    publish(memory);
    greeter.greetAll(self(memory), memory, false, Optional.empty());
    if (news) {
      host.changed().run();
    }
  }

  private void publish(VoterIdentity memory) {
    greeter.publish(self(memory), memory, cleared, problem(memory));
  }

  private Optional<String> problem(VoterIdentity memory) {
    ProcessId self = self(memory);
    if (!memory.confirmed()) {
      return Optional.of(forming(memory).obstacle());
    }
    if (!isMember(memory, self)) {
      boolean idListed =
          memory.roster().orElseThrow().members().stream()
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
        : greeter
            .strandedAmongForeigners(memory)
            .or(() -> Optional.of("Waiting to hear from another voter."));
  }

  private void logProblem() {
    View view = host.directory().view();
    Optional<String> problem = view.problem();
    if (!problem.equals(loggedProblem)) {
      loggedProblem = problem;
      boolean outsider = view.roster().isPresent() && !view.keepsLogs();
      problem.ifPresent(text -> LOG.atLevel(outsider ? Level.WARN : Level.INFO).log(text));
    }
  }

  private Forming forming(VoterIdentity memory) {
    return new Forming(settings, self(memory), memory, greeter.contacts());
  }

  private static boolean isMember(VoterIdentity memory, ProcessId process) {
    return memory.roster().orElseThrow().members().contains(process);
  }

  private DiskNamed newDisk() {
    return new DiskNamed(host.random().getAsLong() | 1);
  }

  private ProcessId self(VoterIdentity memory) {
    return new ProcessId(settings.nodeId().orElseThrow(), memory.disk());
  }
}
