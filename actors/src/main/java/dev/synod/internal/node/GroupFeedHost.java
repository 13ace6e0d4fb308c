package dev.synod.internal.node;

import dev.synod.internal.client.CallContext;
import dev.synod.internal.events.EventMessage;
import dev.synod.internal.events.FeedHost;
import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.membership.discovery.View;
import dev.synod.paxos.ProcessId;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.Behavior;

/** The node, as the feed of one group sees it. */
record GroupFeedHost(Reference reference, Peers peers, CallContext calls) implements FeedHost {
  private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(5);

  @Override
  public ProcessId self() {
    return peers.view().self();
  }

  @Override
  public String address() {
    return peers.settings().address();
  }

  @Override
  public ProcessId leader() {
    return peers.leader();
  }

  @Override
  public List<ProcessId> others() {
    View view = peers.view();
    return view.members().stream().filter(member -> !member.equals(view.self())).toList();
  }

  @Override
  public void send(ProcessId voter, EventMessage message) {
    Group group = reference.group;
    if (group != null && isBound()) {
      peers.send(voter, group.id, message);
    }
  }

  @Override
  public void send(String address, EventMessage message) {
    Group group = reference.group;
    if (group != null) {
      peers.send(address, group.id, message);
    }
  }

  @Override
  public boolean isBound() {
    return reference.phase == Reference.Phase.BOUND;
  }

  @Override
  public boolean hangs() {
    Group group = reference.group;
    return group != null && group.gauges.hang().isPresent();
  }

  @Override
  public Optional<String> refusal() {
    return reference.refusal();
  }

  @Override
  public CompletionStage<Long> lastOffset() {
    return reference.client.lastOffset(QUERY_TIMEOUT);
  }

  @Override
  public long now() {
    return peers.now();
  }

  @Override
  public void spawn(Behavior<?> behavior) {
    calls.spawn().accept(behavior);
  }
}
