package dev.synod.benchmarks.node;

import com.typesafe.config.ConfigFactory;
import dev.synod.cluster.Synod;
import dev.synod.machine.MachineRef;
import dev.synod.status.GroupStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;
import org.jspecify.annotations.Nullable;

/** A Synod node in a Pekko Cluster, with default settings, called through its public API. */
public final class SynodAdapter implements Adapter {
  static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final String SYSTEM = "bench";

  private final Member member;
  private final ActorSystem<Void> system;
  private final Synod synod;
  private final List<Tally> machines = new ArrayList<>();
  private final List<MachineRef<Object, Object>> refs = new ArrayList<>();
  private final MachineRef<Object, Object> first;
  private final Calls calls;
  private final Map<Archive.Shape, ArchiveHandle> archives = new HashMap<>();

  private @Nullable Ticker ticker;

  SynodAdapter(Member member) {
    this.member = member;
    system =
        ActorSystem.create(
            Behaviors.empty(),
            SYSTEM,
            ConfigFactory.load(
                ConfigFactory.parseMap(settings(member))
                    .withFallback(ConfigFactory.defaultApplication())));
    synod = Synod.get(system);
    growTo(1);
    first = refs.get(0);
    calls = new Calls(system, refs);
  }

  private static Map<String, Object> settings(Member member) {
    Map<String, Object> settings = new HashMap<>();
    List<String> seeds = new ArrayList<>();
    for (int id = 0; id < member.voterCount(); id++) {
      String address = "127.0.0.1:" + member.address(id).getPort();
      settings.put("synod.voters." + nodeId(id), address);
      seeds.add("pekko://" + SYSTEM + "@" + address);
    }
    settings.put("pekko.cluster.seed-nodes", seeds);
    settings.put("pekko.remote.artery.canonical.port", member.address(member.id()).getPort());
    if (member.id() < member.voterCount()) {
      settings.put("synod.node-id", nodeId(member.id()));
      settings.put("synod.data-dir", member.dir().toString());
    }
    return settings;
  }

  private static String nodeId(int id) {
    return "n" + id;
  }

  @Override
  public boolean isLeader() {
    return first.leader().equals(Optional.of(nodeId(member.id())));
  }

  @Override
  public CompletionStage<?> append(byte[] payload) {
    return first.ask(payload, TIMEOUT);
  }

  @Override
  public long appliedCount() {
    return machines.stream().mapToLong(machine -> machine.latest().count()).sum();
  }

  @Override
  public boolean isSettled() {
    return Cluster.get(system).selfMember().status().equals(MemberStatus.up());
  }

  /** Starts machines until there are this many, each in a group of its own. */
  public int growTo(int groups) {
    while (machines.size() < groups) {
      var machine = new Tally();
      refs.add(synod.init("tally-" + machines.size(), machine));
      machines.add(machine);
    }
    return machines.size();
  }

  /** The node's one large machine, which the first call starts. */
  public ArchiveHandle archive(Archive.Shape shape) {
    return archives.computeIfAbsent(shape, unused -> new ArchiveHandle(synod, shape));
  }

  /** The machine that emits events, which the first call starts. */
  public Ticker ticker() {
    if (ticker == null) {
      ticker = new Ticker(system);
    }
    return ticker;
  }

  /** Queries each machine, so that a state which came in a snapshot is counted too. */
  public int showStates() {
    refs.stream()
        .map(ref -> ref.query("count", TIMEOUT).toCompletableFuture())
        .toList()
        .forEach(CompletableFuture::join);
    return refs.size();
  }

  public List<Long> digests() {
    return machines.stream().map(Tally::digest).toList();
  }

  public long epoch() {
    return firstGroup().orElseThrow().epoch();
  }

  /** How many slots of the first machine's log this node has applied. */
  public long appliedSlots() {
    return firstGroup().map(GroupStatus::applied).orElse(0L);
  }

  public long appliedInThisRun() {
    return machines.get(0).appliedInThisRun();
  }

  public String status() {
    return synod.status().toString();
  }

  public ActorSystem<Void> system() {
    return system;
  }

  public Calls calls() {
    return calls;
  }

  private Optional<GroupStatus> firstGroup() {
    return synod.status().groups().stream()
        .filter(group -> group.name().equals("tally-0"))
        .findFirst();
  }
}
