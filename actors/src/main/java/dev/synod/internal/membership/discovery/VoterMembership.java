package dev.synod.internal.membership.discovery;

import dev.synod.internal.Tuning;
import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.discovery.MembershipInput.Learned;
import dev.synod.internal.membership.discovery.MembershipInput.Probe;
import dev.synod.internal.membership.discovery.MembershipInput.Tick;
import dev.synod.internal.membership.identity.Conflict;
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

/**
 * Keeps a voter's disk id and roster, and decides whether its memory is good enough to vote. It
 * stops when the voter becomes another process or enters another lineage, so that all of the
 * voter's actors start afresh.
 */
public final class VoterMembership extends LoggedBehavior<MembershipInput, Change, VoterIdentity> {
  private static final Logger LOG = LoggerFactory.getLogger(VoterMembership.class);

  /** Stored in place of the files' identity, it makes any files a copy. */
  private static final long NOWHERE = Long.MIN_VALUE;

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
  private final Peers peers;
  private long place;
  private final StorageMonitor monitor;
  private final ActorRef<MembershipInput> mailbox;
  private final TimerScheduler<MembershipInput> timers;
  private final Discovery discovery;
  private final Forming forming;
  private Disputes disputes;

  /** Whether it ran at another address before this start, so that it may be a volume's clone. */
  private boolean moved;

  private boolean vouchedFor;
  private boolean cleared;
  private Optional<Attestation> attestation = Optional.empty();
  private long attestedAt;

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
    peers = host.peers();
    monitor = store.monitor();
    place = monitor.provenance().place();
    mailbox = context.getSelf();
    discovery = new Discovery(peers, host.incarnation(), host.unserved());
    forming = new Forming(peers, host.incarnation());
    disputes = new Disputes(peers, host.incarnation(), 0);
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
    builder.forState(this::needsDiskId).onAnyCommand(this::uponNewFiles);
    builder
        .forAnyState()
        .onCommand(Hello.class, this::uponHello)
        .onCommand(Tick.class, this::uponTick)
        .onCommand(Learned.class, this::uponLearned)
        .onCommand(Probe.class, this::uponProbe)
        .onCommand(
            MembershipInput.Forked.class,
            (identity, found) -> halt(identity, Problems.fork(self(identity), found)))
        .onCommand(
            MembershipInput.Progressed.class, latest -> run(() -> discovery.progressed(latest)))
        .onCommand(
            MembershipInput.Outdated.class,
            old -> run(() -> discovery.complaints().outdated(old.address())));
    return builder.build();
  }

  @Override
  protected void uponRecovery(VoterIdentity identity) {
    disputes = new Disputes(peers, host.incarnation(), identity.generationOf(self(identity)));
    moved = !identity.address().isEmpty() && !identity.address().equals(peers.settings().address());
    if (!needsDiskId(identity)) {
      publish(identity);
    }
    mailbox.tell(new Tick());
  }

  /** A copy keeps its id only while it is a voter, since it may be needed for a regrouping. */
  private boolean needsDiskId(VoterIdentity identity) {
    return identity.disk() == 0 || (isCopy(identity) && !isVoter(identity));
  }

  private Effect<Change, VoterIdentity> uponNewFiles(VoterIdentity identity, MembershipInput any) {
    boolean successor =
        identity.disk() == 0
            ? monitor.provenance().replacesLostFiles()
            : identity.successor() || identity.confirmed();
    return store(newDisk(successor, 0)).thenRun(() -> mailbox.tell(new Tick()));
  }

  private Effect<Change, VoterIdentity> uponTick(VoterIdentity identity, Tick tick) {
    boolean settled = cleared && identity.roster().flatMap(Roster::target).isEmpty();
    Tuning tuning = peers.settings().tuning();
    timers.startSingleTimer(tick, settled ? tuning.progressInterval() : tuning.heartbeatInterval());
    long present = monitor.provenance().place();
    if (present != place && identity.place() == place) {
      // The files have stayed open, so a chown or a hard link has not made them a copy.
      return store(new VoterIdentity.Located(present, identity.address()))
          .thenRun(() -> place = present);
    }
    if (cleared && monitor.writes() > writesCounted) {
      return storeOwnGeneration(identity);
    }
    logProblem(publish(identity));
    discovery.greetAll(self(identity), identity);
    return proceed(identity);
  }

  private Effect<Change, VoterIdentity> uponHello(VoterIdentity identity, Hello hello) {
    ProcessId self = self(identity);
    discovery.answer(self, identity, hello);
    boolean ours =
        identity.confirmed() && hello.confirmed() && !Discovery.isForeign(identity, hello);
    if (ours && hello.attestation().isPresent()) {
      attest(hello.attestation());
    }
    if (hello.sender().equals(ProcessId.NOBODY)
        || hello.address().equals(peers.settings().address())) {
      return Effect().none();
    }
    if (ours && disputes.isOriginal(self, identity.roster().orElseThrow(), hello)) {
      boolean clone =
          hello.sender().equals(self) ? isCopy(identity) || moved : identity.successor();
      if (clone) {
        LOG.error(
            "Voter {} runs at {}, so this node will not ask for its vote.", self, hello.address());
        return isMember(identity, self)
            ? becomeAnother(false)
            : store(new VoterIdentity.SuccessionEnded());
      }
    }
    if (hello.sender().equals(self) && !Discovery.isForeign(identity, hello)) {
      return Effect().none();
    }
    return switch (discovery.hear(identity, hello)) {
      case PEER -> uponPeer(identity, hello);
      case FOREIGNER -> uponForeigner(identity, hello);
      case IGNORED -> Effect().none();
    };
  }

  private Effect<Change, VoterIdentity> uponPeer(VoterIdentity identity, Hello hello) {
    ProcessId self = self(identity);
    if (!identity.confirmed() && forming.hear(hello)) {
      discovery.ask(self, identity, hello.address());
    }
    publish(identity);
    if (!identity.confirmed() || hello.cluster() != identity.cluster()) {
      return proceed(identity);
    }
    if (!isCopy(identity) && disputes.remembersMore(self, hello)) {
      LOG.error(
          "Voter {} remembers writes that this node has lost: its data directory is an old copy.",
          hello.sender());
      return becomeAnother(true);
    }
    Optional<Conflict> fork = hello.credentials().conflict().filter(Conflict::fork);
    if (fork.isPresent() && identity.conflict().isEmpty() && isMember(identity, hello.sender())) {
      return halt(identity, fork.get());
    }
    // Only an answer is sure to be newer than whatever this disk may have lost.
    vouchedFor |=
        hello.vouches()
            && hello.answers() == host.incarnation()
            && isMember(identity, hello.sender());
    if (hello.confirmed() && hello.version() > identity.version() && hello.roster().isPresent()) {
      return storeAndAnnounce(new RosterStored(hello.roster().get(), true));
    }
    List<DiskGeneration> generations = identity.generationsWith(self, hello.generations());
    return cleared && !generations.equals(identity.generations())
        ? store(new GenerationsStored(generations)).thenRun(() -> writesCounted++)
        : proceed(identity);
  }

  private Effect<Change, VoterIdentity> uponForeigner(VoterIdentity identity, Hello hello) {
    if (hello.cluster() == identity.cluster() && regrouping(identity).isPartOf(hello.lineage())) {
      return hello.roster().isPresent()
          ? enter(hello.lineage(), hello.roster().get())
          : run(() -> discovery.ask(self(identity), identity, hello.address()));
    }
    // A log that may be of the side that was given up must not join the other.
    boolean mayFollow = !credentials(identity, 0).knowsOfAFork();
    if (mayFollow
        && !isVoter(identity)
        && hello.roster().isEmpty()
        && hello.cluster() == identity.cluster()
        && hello.lineage().descendsFrom(identity.lineage())) {
      discovery.ask(self(identity), identity, hello.address());
    }
    if (mayFollow && discovery.hasSuperseded(identity, hello)) {
      if (!isVoter(identity)) {
        return enter(hello.lineage(), hello.roster().orElseThrow());
      }
      if (isCopy(identity)) {
        return becomeAnother(true);
      }
    }

    if (!Disputes.isFollowing(identity, hello)) {
      discovery.complaints().foreign(hello, identity);
    }
    if (!disputes.displaces(self(identity), identity, hello) || identity.conflict().isPresent()) {
      return Effect().none();
    }
    // Only an answer shows that the other still runs: a Hello may be from before a regrouping.
    return hello.answers() == host.incarnation()
        ? halt(identity, Problems.displaced(hello, identity))
        : run(() -> discovery.ask(self(identity), identity, hello.address()));
  }

  private Effect<Change, VoterIdentity> uponLearned(VoterIdentity identity, Learned learned) {
    return learned.roster().version() > identity.version()
        ? storeAndAnnounce(new RosterStored(learned.roster(), true))
        : Effect().none();
  }

  private Effect<Change, VoterIdentity> uponProbe(VoterIdentity identity, Probe probe) {
    if (probe.attestation().isPresent()) {
      attest(probe.attestation());
    }
    probe.replyTo().accept(publish(identity));
    discovery.probe(self(identity), identity, probe);
    return Effect().none();
  }

  private void attest(Optional<Attestation> word) {
    attestation = word;
    attestedAt = peers.now();
  }

  /** Takes the next step toward voting, if what has been heard allows one. */
  private Effect<Change, VoterIdentity> proceed(VoterIdentity identity) {
    ProcessId self = self(identity);
    if (!identity.confirmed()) {
      return forming
          .nextStep(self, identity)
          .map(this::storeAndAnnounce)
          .orElseGet(() -> Effect().none());
    }
    Roster roster = identity.roster().orElseThrow();
    if (isNeededAsItsPredecessor(identity)) {
      cleared = false;
      return store(new DiskNamed(identity.formerDisk(), NOWHERE, false, 0)).thenStop();
    }
    Optional<Lineage> offer = offer(identity);
    if (offer.isPresent() && regrouping(identity).isOfferedByAll(offer.get())) {
      return enter(offer.get(), roster);
    }
    if (isCopy(identity)) {
      // No peer can say what a copy has forgotten, so it gives way to a new process if it can.
      return identity.conflict().isEmpty() && regrouping(identity).othersAreAMajority()
          ? becomeAnother(true)
          : Effect().none();
    }
    if (identity.conflict().isPresent()) {
      return !identity.conflict().get().fork() && disputes.isReinstated(discovery.contacts())
          ? store(new VoterIdentity.ConflictStored(Optional.empty())).thenStop()
          : Effect().none();
    }
    if ((place != 0 && identity.place() != place)
        || !identity.address().equals(peers.settings().address())) {
      return storeAndAnnounce(new VoterIdentity.Located(place, peers.settings().address()));
    }
    if (identity.successor() && roster.latest().contains(self)) {
      return storeAndAnnounce(new VoterIdentity.SuccessionEnded());
    }
    return !cleared && isVouchedFor(identity) ? storeOwnGeneration(identity) : Effect().none();
  }

  /** One peer's generations have been checked. Waiting for more would stall a partial partition. */
  private boolean isVouchedFor(VoterIdentity identity) {
    return vouchedFor
        || identity.lineage().acting(identity.roster().orElseThrow()).stream()
            .anyMatch(configuration -> configuration.voters().equals(List.of(self(identity))));
  }

  private Optional<Lineage> offer(VoterIdentity identity) {
    return identity.confirmed() ? regrouping(identity).offer(word(identity)) : Optional.empty();
  }

  private Optional<Attestation> word(VoterIdentity identity) {
    return attestation.filter(
        word -> peers.isRecent(attestedAt) && word.lineage() == identity.lineage().id());
  }

  /** A successor that has yet to vote can be the copy that it was, if a repair counts on that. */
  private boolean isNeededAsItsPredecessor(VoterIdentity identity) {
    var former = new ProcessId(self(identity).name(), identity.formerDisk());
    return word(identity).filter(word -> !word.lost().contains(former)).isPresent()
        && !isVoter(identity)
        && identity.lineage().voters(identity.roster().orElseThrow()).contains(former);
  }

  private Effect<Change, VoterIdentity> enter(Lineage lineage, Roster roster) {
    LOG.warn(
        "The voters {} go on together, from copies or without those that are lost.",
        lineage.voters(roster));
    return store(new VoterIdentity.LineageEntered(lineage, roster, place)).thenStop();
  }

  /** With another disk id it is another process, which no roster lists. It keeps its logs. */
  private Effect<Change, VoterIdentity> becomeAnother(boolean successor) {
    cleared = false;
    return store(newDisk(successor, successor && place != 0 ? peers.view().self().disk() : 0))
        .thenStop();
  }

  private Effect<Change, VoterIdentity> halt(VoterIdentity identity, Conflict conflict) {
    if (identity.conflict().isPresent()) {
      return Effect().none();
    }
    cleared = false;
    var found = new VoterIdentity.ConflictStored(Optional.of(conflict));
    // It stops serving at once, even if its disk takes no write.
    announce(identity.after(found));
    return store(found);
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

  private Effect<Change, VoterIdentity> storeAndAnnounce(Change event) {
    return store(event)
        .thenRun(
            (VoterIdentity stored) -> {
              forming.stored();
              mailbox.tell(new Tick());
              if (!needsDiskId(stored)) {
                announce(stored);
              }
            });
  }

  private void announce(VoterIdentity identity) {
    publish(identity);
    discovery.greetAll(self(identity), identity);
  }

  private View publish(VoterIdentity identity) {
    Credentials own = credentials(identity, offer(identity).map(Lineage::id).orElse(0L));
    View view = discovery.publish(self(identity), identity, own, problem(identity));
    host.views().accept(view);
    return view;
  }

  private Optional<String> problem(VoterIdentity identity) {
    ProcessId self = self(identity);
    if (!identity.confirmed()) {
      return discovery.stranded().or(() -> Optional.of(forming.obstacle(identity)));
    }
    if (identity.conflict().isPresent()) {
      return identity.conflict().map(Conflict::description);
    }
    if (!isMember(identity, self)) {
      return Optional.of(Problems.outsider(self, identity));
    }
    if (isCopy(identity)) {
      return Optional.of(Problems.copy(self, regrouping(identity)));
    }
    if (identity.lineage().governs(identity.roster().orElseThrow().inForce().get(0))) {
      return Optional.of(Problems.regrouping(identity));
    }
    return discovery
        .stranded()
        .filter(any -> !cleared || peers.trusted().equals(ProcessId.NOBODY))
        .or(() -> cleared ? Optional.empty() : Optional.of("Waiting to hear from another voter."));
  }

  private void logProblem(View view) {
    Optional<String> problem = view.problem();
    if (!problem.equals(loggedProblem)) {
      loggedProblem = problem;
      boolean outsider = view.roster().isPresent() && !view.keepsLogs();
      Level level = view.conflict().isPresent() ? Level.ERROR : outsider ? Level.WARN : Level.INFO;
      problem.ifPresent(text -> LOG.atLevel(level).log(text));
    }
  }

  private Regrouping regrouping(VoterIdentity identity) {
    return new Regrouping(
        peers, discovery.contacts(), self(identity), identity, credentials(identity, 0));
  }

  private Credentials credentials(VoterIdentity identity, long offer) {
    return new Credentials(
        place,
        isCopy(identity),
        identity.successor(),
        cleared,
        offer,
        identity.conflict(),
        identity.formerDisk());
  }

  /** Files of format 1, and those of other plugins, have no identity to compare. */
  private boolean isCopy(VoterIdentity identity) {
    return place != 0 && identity.place() != 0 && identity.place() != place;
  }

  private boolean isVoter(VoterIdentity identity) {
    return identity
        .confirmedRoster()
        .filter(r -> identity.lineage().voters(r).contains(self(identity)))
        .isPresent();
  }

  private static boolean isMember(VoterIdentity identity, ProcessId process) {
    return identity
        .confirmedRoster()
        .filter(roster -> roster.members().contains(process))
        .isPresent();
  }

  private DiskNamed newDisk(boolean successor, long formerDisk) {
    return new DiskNamed(host.random().getAsLong() | 1, place, successor, formerDisk);
  }

  private ProcessId self(VoterIdentity identity) {
    return new ProcessId(peers.settings().nodeId().orElseThrow(), identity.disk());
  }
}
