package dev.synod.testkit.internal.workloads;

import dev.synod.internal.builtin.lease.LeaseCommand;
import dev.synod.internal.log.Delivery;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Watches the lease requests that reach a log. It knows when each process sent the latest that was
 * decided, and checks that no owner releases a grant that it has lost.
 */
final class LeaseRequests {
  private record Request(String process, long seenAt) {}

  private record Grant(long owner, long sequence) {}

  private final SimulatedCluster cluster;
  private final Map<Long, Long> latestAcquire = new HashMap<>();
  private final Set<Grant> released = new HashSet<>();
  private final Set<Grant> lost = new HashSet<>();
  private final Map<Batch.Id, Request> submitted = new HashMap<>();
  private final Map<String, Long> latestDecided = new HashMap<>();

  LeaseRequests(SimulatedCluster cluster) {
    this.cluster = cluster;
    cluster.onEventOf(Roster.LEASES_GROUP, this::see);
  }

  long latestDecidedOf(String process) {
    return latestDecided.getOrDefault(process, 0L);
  }

  /** An owner asks again only once it has been told, so it has lost what it last asked for. */
  void noteLoss(long owner) {
    var grant = new Grant(owner, Objects.requireNonNull(latestAcquire.get(owner)));
    lost.add(grant);
    check(grant);
  }

  private void note(Object command) {
    if (command instanceof LeaseCommand.Acquire acquire) {
      latestAcquire.merge(acquire.owner(), acquire.renew().sequence(), Math::max);
    } else if (command instanceof LeaseCommand.Release release) {
      var grant = new Grant(release.owner(), release.upTo());
      released.add(grant);
      check(grant);
    }
  }

  private void check(Grant grant) {
    if (lost.contains(grant) && released.contains(grant)) {
      cluster.violate("A lost lease is released, which leaves its holder no time to stop");
    }
  }

  private void see(String at, Object event) {
    if (event instanceof Submit submit) {
      String caller =
          submit.replyTo().equals(Submit.LOCAL) ? at : cluster.processAt(submit.replyTo());
      var request = new Request(caller, cluster.simulation.now());
      if (submitted.putIfAbsent(submit.batch().id(), request) == null
          && !submit.batch().opensSession()) {
        submit.batch().commands().forEach(sent -> note(cluster.codec.decode(sent.payload())));
      }
    } else if (event instanceof Delivery.Deliver deliver) {
      for (Batch batch : Batch.split(deliver.value().commands())) {
        if (!batch.isControl()) {
          Request request = Objects.requireNonNull(submitted.get(batch.id()));
          latestDecided.merge(request.process(), request.seenAt(), Math::max);
        }
      }
    }
  }
}
