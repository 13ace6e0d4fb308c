package dev.synod.internal.builtin.eviction;

import dev.synod.internal.builtin.eviction.HostCluster.Member;
import dev.synod.internal.builtin.lease.Evictions;
import dev.synod.internal.builtin.lease.LeaseCommand;
import dev.synod.internal.builtin.lease.LeaseCommand.Complain;
import dev.synod.internal.builtin.lease.LeaseCommand.Evict;
import dev.synod.internal.builtin.lease.LeaseCommand.Inspect;
import dev.synod.internal.builtin.lease.LeaseCommand.Withdraw;
import dev.synod.internal.builtin.lease.LeaseMachine;
import dev.synod.internal.builtin.lease.LeaseOwner;
import dev.synod.internal.builtin.lease.LeaseReply;
import dev.synod.internal.builtin.lease.LeaseReply.Presence;
import dev.synod.internal.builtin.lease.LeaseReply.Standings;
import dev.synod.internal.builtin.lease.LeaseTiming;
import dev.synod.internal.builtin.lease.Leases;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.pekko.actor.DeadLetterSuppression;
import org.apache.pekko.actor.NoSerializationVerificationNeeded;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.AbstractBehavior;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The actor behind Synod's downing provider, on each member of a Pekko Cluster. It keeps this
 * member present, proposes to evict those that are not, and downs whom the log has evicted.
 *
 * <p>Nothing is downed on a local timeout, so without a majority of voters nothing is downed.
 */
public final class Evictor extends AbstractBehavior<Evictor.Input> {
  private static final Logger LOG =
      LoggerFactory.getLogger("dev.synod.cluster.SynodDowningProvider");
  private static final Duration TICK = Duration.ofMillis(100);

  /** While all is well, it asks for the standings at every so many ticks. */
  private static final int CALM_TICKS = 10;

  private static final Duration PROPOSAL_TIMEOUT = Duration.ofSeconds(1);

  /** How long an evicted member waits for its singletons and shards before it downs itself. */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

  public sealed interface Input extends NoSerializationVerificationNeeded, DeadLetterSuppression {}

  /** Artery's word that this member will never again be heard by that one. */
  public record Quarantined(String by) implements Input {}

  private record Tick() implements Input {}

  private record Acquired() implements Input {}

  private record Inspected(List<String> asked, @Nullable LeaseReply reply) implements Input {}

  private record Released() implements Input {}

  private final Leases leases;
  private final HostCluster cluster;
  private final String self;
  private final LeaseOwner owner;
  private final Absences absences;
  private final Disputes disputes;
  private final Set<String> downed = new HashSet<>();
  private long token = LeaseMachine.NO_TOKEN;
  private boolean acquiring;
  private boolean inspecting;
  private boolean leaving;
  private int calmTicksLeft;
  private List<Member> lastInspected = List.of();

  /**
   * The timing should be that of the singletons' and shards' leases, which then share a session.
   */
  public static Behavior<Input> create(Leases leases, LeaseTiming timing, HostCluster cluster) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  timers.startTimerWithFixedDelay(new Tick(), TICK);
                  return new Evictor(context, leases, timing, cluster).uponTick();
                }));
  }

  private Evictor(
      ActorContext<Input> context, Leases leases, LeaseTiming timing, HostCluster cluster) {
    super(context);
    this.leases = leases;
    this.cluster = cluster;
    self = cluster.self();
    owner = leases.owner(Evictions.leaseOf(self), timing, "", self);
    absences = new Absences(timing.timeout());
    disputes = new Disputes(timing.timeout().dividedBy(4));
  }

  @Override
  public Receive<Input> createReceive() {
    return newReceiveBuilder()
        .onMessage(Tick.class, tick -> uponTick())
        .onMessage(Quarantined.class, this::uponQuarantined)
        .onMessage(Acquired.class, answered -> uponAcquired())
        .onMessage(Inspected.class, this::uponInspected)
        .onMessage(Released.class, released -> uponReleased())
        .onSignal(PostStop.class, stop -> uponPostStop())
        .build();
  }

  private Behavior<Input> uponTick() {
    if (leaving) {
      return this;
    }
    if (owner.token().isEmpty() && !acquiring) {
      acquiring = true;
      getContext().pipeToSelf(owner.acquire(null), (granted, failure) -> new Acquired());
    }
    List<Member> members = cluster.members();
    boolean calm =
        members.equals(lastInspected)
            && owner.token().isPresent()
            && members.stream().allMatch(Member::reachable);
    if (!inspecting && (!calm || --calmTicksLeft <= 0)) {
      inspect(members);
    }
    return this;
  }

  /**
   * Pekko quarantines whom it removes, which may keep a member from the voters, and so from the
   * news of its eviction. Artery repeats the word for as long as the member calls. One that does
   * reach the voters leaves the matter to the log.
   */
  private Behavior<Input> uponQuarantined(Quarantined word) {
    boolean byMember = cluster.members().stream().anyMatch(member -> member.id().equals(word.by()));
    return byMember && owner.token().isEmpty() ? leave("quarantined by " + word.by()) : this;
  }

  private Behavior<Input> uponAcquired() {
    acquiring = false;
    long latest = owner.token().orElse(token);
    if (latest != token && token != LeaseMachine.NO_TOKEN) {
      absences.afterOutage(cluster.members(), now());
    }
    token = latest;
    return this;
  }

  private void inspect(List<Member> members) {
    inspecting = true;
    lastInspected = members;
    calmTicksLeft = CALM_TICKS;
    List<String> asked =
        Stream.concat(Stream.of(self), members.stream().map(Member::id)).distinct().toList();
    getContext()
        .pipeToSelf(
            leases.machine.query(new Inspect(asked), leases.patience()),
            (reply, failure) -> new Inspected(asked, reply));
  }

  private Behavior<Input> uponInspected(Inspected inspected) {
    inspecting = false;
    if (!(inspected.reply() instanceof Standings standings)) {
      return this;
    }
    if (standings.evicted().contains(self)) {
      return leave("evicted");
    }
    downed.retainAll(inspected.asked());
    standings.gone().forEach(this::down);
    Presence own = standings.present().get(self);
    if (own != null && own.token() == token && owner.token().isPresent()) {
      List<Member> members =
          cluster.members().stream()
              .filter(member -> inspected.asked().contains(member.id()))
              .toList();
      complain(own, members);
      evictAbsent(standings, members);
      withdrawIfLoser(standings, members);
    }
    return this;
  }

  private void down(String member) {
    if (downed.add(member)) {
      LOG.warn("Downing {}: it is evicted, and holds no singleton or shard", member);
      cluster.down(member);
    }
  }

  private void complain(Presence own, List<Member> members) {
    List<String> unheard =
        members.stream().filter(member -> !member.heard()).map(Member::id).toList();
    if (!unheard.equals(own.unheard())) {
      propose(new Complain(self, unheard));
    }
  }

  /** A newcomer cannot know whether an outage has only just ended, so it leaves this to others. */
  private void evictAbsent(Standings standings, List<Member> members) {
    List<String> overdue = absences.overdue(members, standings.present().keySet(), now());
    boolean up = members.stream().anyMatch(member -> member.id().equals(self) && member.up());
    boolean othersDecide =
        members.stream()
            .anyMatch(member -> member.up() && standings.present().containsKey(member.id()));
    if (up || !othersDecide) {
      overdue.stream()
          .filter(member -> !standings.evicted().contains(member))
          .forEach(member -> propose(new Evict(member, self)));
    }
  }

  /**
   * A member that is present goes only by its own word, so one with a stale view harms no other.
   */
  private void withdrawIfLoser(Standings standings, List<Member> members) {
    BrokenLinks broken = disputes.stable(standings.present(), now());
    List<Member> present =
        members.stream().filter(member -> standings.present().containsKey(member.id())).toList();
    if (absences.hasSettled(now()) && broken.losers(present, cluster.voters()).contains(self)) {
      LOG.warn(
          "This member offers to leave the cluster, since it has no link to {}",
          broken.neighbours().get(self));
      propose(new Withdraw(self));
    }
  }

  /** The next standings show whether it took effect. */
  private void propose(LeaseCommand command) {
    leases.machine.ask(command, PROPOSAL_TIMEOUT);
    calmTicksLeft = 0;
  }

  /**
   * Pekko lets a downed member's singleton go on after its lease is released, so that comes first.
   */
  private Behavior<Input> leave(String reason) {
    if (leaving) {
      return this;
    }
    LOG.warn("This member is {}. It stops its singletons and shards, and downs itself.", reason);
    leaving = true;
    getContext().pipeToSelf(leases.releaseAll(STOP_TIMEOUT), (done, failure) -> new Released());
    return this;
  }

  private Behavior<Input> uponReleased() {
    cluster.down(self);
    return this;
  }

  private Behavior<Input> uponPostStop() {
    owner.release();
    return this;
  }

  private long now() {
    return leases.context.clock().getAsLong();
  }
}
