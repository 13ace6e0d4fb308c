package dev.synod.internal.node;

import dev.synod.internal.membership.discovery.Peers;
import dev.synod.internal.protocol.Envelope;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import dev.synod.status.GroupStatus;
import dev.synod.status.NodeStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/** Answers other nodes' questions for this node's status, and asks for theirs, page by page. */
public final class StatusExchange {
  private static final Duration ASK_AGAIN_AFTER = Duration.ofMillis(500);

  public sealed interface Input {}

  /** Asks for the status, with the groups whose names sort after {@code after}. */
  public record AskStatus(ProcessId sender, String replyTo, long request, String after)
      implements Input, Message {}

  /** A status with as many of its groups as fit one message. {@code after} echoes the question. */
  public record StatusPage(
      ProcessId sender, long request, String after, NodeStatus status, boolean more)
      implements Input, Message {}

  record Question(String voter, long deadline, CompletableFuture<NodeStatus> result)
      implements Input {}

  private record AskAgain(long request) implements Input {}

  private record Inquiry(Question question, List<GroupStatus> groups) {
    String after() {
      return groups.isEmpty() ? "" : groups.get(groups.size() - 1).name();
    }
  }

  private final TimerScheduler<Input> timers;
  private final NodeContext node;
  private final Peers peers;
  private final Supplier<NodeStatus> status;
  private final Map<Long, Inquiry> inquiries = new HashMap<>();

  static Behavior<Input> create(NodeContext node, Supplier<NodeStatus> status) {
    return Behaviors.withTimers(
        timers -> {
          var exchange = new StatusExchange(timers, node, status);
          return Behaviors.receive(Input.class)
              .onMessage(AskStatus.class, exchange::uponAskStatus)
              .onMessage(Question.class, exchange::uponQuestion)
              .onMessage(StatusPage.class, exchange::uponPage)
              .onMessage(AskAgain.class, again -> exchange.ask(again.request()))
              .build();
        });
  }

  private StatusExchange(
      TimerScheduler<Input> timers, NodeContext node, Supplier<NodeStatus> status) {
    this.timers = timers;
    this.node = node;
    this.status = status;
    peers = node.peers();
  }

  private Behavior<Input> uponAskStatus(AskStatus ask) {
    NodeStatus whole = status.get();
    List<GroupStatus> rest =
        whole.groups().stream()
            .filter(group -> group.name().compareTo(ask.after()) > 0)
            .map(Statuses::abridged)
            .toList();
    for (int count = rest.size(); ; count /= 2) {
      NodeStatus part = Statuses.withGroups(whole, rest.subList(0, count));
      var page =
          new StatusPage(
              peers.view().self(), ask.request(), ask.after(), part, count < rest.size());
      int bytes = node.calls().codec().encode(new Envelope(0, Envelope.NODE, page)).bytes().size();
      if (count <= 1 || bytes <= node.tuning().maxBatchBytes()) {
        peers.send(ask.replyTo(), Envelope.NODE, page);
        return Behaviors.same();
      }
    }
  }

  private Behavior<Input> uponQuestion(Question question) {
    long request = node.environment().random().getAsLong();
    inquiries.put(request, new Inquiry(question, new ArrayList<>()));
    return ask(request);
  }

  private Behavior<Input> uponPage(StatusPage page) {
    Inquiry inquiry = inquiries.get(page.request());
    if (inquiry == null || !inquiry.after().equals(page.after())) {
      return Behaviors.same();
    }
    inquiry.groups().addAll(page.status().groups());
    if (page.more()) {
      return ask(page.request());
    }
    inquiries.remove(page.request());
    inquiry
        .question()
        .result()
        .complete(Statuses.withGroups(page.status(), List.copyOf(inquiry.groups())));
    return Behaviors.same();
  }

  private Behavior<Input> ask(long request) {
    Inquiry inquiry = inquiries.get(request);
    if (inquiry == null) {
      return Behaviors.same();
    }
    String voter = inquiry.question().voter();
    String address =
        peers.view().addresses().getOrDefault(voter, peers.settings().voters().get(voter));
    long left = inquiry.question().deadline() - peers.now();
    if (address == null || left <= 0) {
      inquiries.remove(request);
      inquiry
          .question()
          .result()
          .completeExceptionally(
              address == null
                  ? new IllegalArgumentException("This node knows of no voter \"" + voter + "\"")
                  : new TimeoutException(
                      "Voter %s at %s did not answer".formatted(voter, address)));
    } else {
      var ask =
          new AskStatus(peers.view().self(), peers.settings().address(), request, inquiry.after());
      peers.send(address, Envelope.NODE, ask);
      timers.startSingleTimer(
          new AskAgain(request), Duration.ofNanos(Math.min(left, ASK_AGAIN_AFTER.toNanos())));
    }
    return Behaviors.same();
  }
}
