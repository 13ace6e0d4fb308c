package dev.synod.testkit.internal.workloads;

import dev.synod.internal.log.Delivery;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.protocol.Batch;
import dev.synod.internal.protocol.Submit;
import dev.synod.testkit.internal.cluster.SimulatedCluster;
import dev.synod.testkit.internal.runtime.Simulation;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** For each process, when the latest of its lease requests that was decided first reached a log. */
final class LeaseRequests {
  private record Request(String process, long seenAt) {}

  private final Simulation simulation;
  private final Map<Batch.Id, Request> submitted = new HashMap<>();
  private final Map<String, Long> latestDecided = new HashMap<>();

  LeaseRequests(SimulatedCluster cluster) {
    simulation = cluster.simulation;
    cluster.onEventOf(Roster.LEASES_GROUP, this::see);
  }

  long latestDecidedOf(String process) {
    return latestDecided.getOrDefault(process, 0L);
  }

  private void see(String at, Object event) {
    if (event instanceof Submit submit) {
      String caller = submit.replyTo().equals(Submit.LOCAL) ? at : submit.replyTo();
      submitted.putIfAbsent(submit.batch().id(), new Request(caller, simulation.now()));
    } else if (event instanceof Delivery.Deliver deliver) {
      for (Batch batch : Batch.split(deliver.value().commands())) {
        Request request = Objects.requireNonNull(submitted.get(batch.id()));
        latestDecided.merge(request.process(), request.seenAt(), Math::max);
      }
    }
  }
}
