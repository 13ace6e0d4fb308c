package dev.synod.internal.events;

import dev.synod.internal.events.FeedInput.Changed;
import dev.synod.internal.events.FeedInput.Close;
import dev.synod.internal.events.FeedInput.Left;
import dev.synod.internal.events.FeedInput.Measured;
import dev.synod.internal.events.FeedInput.Tick;
import dev.synod.internal.events.FeedInput.Want;
import dev.synod.internal.protocol.Payload;
import dev.synod.machine.EventsExpiredException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.PreRestart;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;

/**
 * Serves one machine's events to all readers on one node, and to the feeds of other nodes. It takes
 * them from this node's replica, or else from another voter's. Everyone asks by offset, so no
 * failure or change of source can cause a gap or a repeat.
 */
final class Feed {
  private static final long MIRROR_BYTES = 4L << 20;

  /**
   * The mirror is emptied so often, or it would keep what a replica sent before it was repaired.
   */
  private static final long MIRROR_NANOS = Duration.ofSeconds(5).toNanos();

  private static final Tick TICK = new Tick();

  private final MachineEvents events;
  private final FeedHost host;
  private final ActorRef<FeedInput> mailbox;
  private final TimerScheduler<FeedInput> timers;
  private final Readers readers;
  private final Subscribers subscribers;
  private final Subscriptions subscriptions;

  /** The latest that other voters have sent, for the readers that were not yet waiting for it. */
  private final EventBuffer mirror;

  /** The machine has come this far, by the latest word of a replica. A repair may lower it. */
  private long reached;

  /** The offsets beyond that, which readers were waiting at when a query for the last one left. */
  private List<Long> doubted = List.of();

  private long mirrorEmptiedAt;
  private long tickAt;

  static Behavior<FeedInput> create(MachineEvents events) {
    Behavior<FeedInput> feed =
        Behaviors.setup(
            context ->
                Behaviors.withTimers(
                    timers -> new Feed(events, context.getSelf(), timers).behavior()));
    return Behaviors.supervise(feed).onFailure(SupervisorStrategy.restart());
  }

  private Feed(
      MachineEvents events, ActorRef<FeedInput> mailbox, TimerScheduler<FeedInput> timers) {
    this.events = events;
    this.mailbox = mailbox;
    this.timers = timers;
    host = events.host;
    mirrorEmptiedAt = host.now();
    readers = new Readers(events.codec);
    subscribers = new Subscribers(events);
    subscriptions = new Subscriptions(events);
    long mirrored = Math.min(MIRROR_BYTES, events.tuning.eventRetentionBytes());
    mirror = new EventBuffer(events.memory, mirrored, () -> {});
  }

  private Behavior<FeedInput> behavior() {
    return Behaviors.receive(FeedInput.class)
        .onMessage(Want.class, this::uponWant)
        .onMessage(Changed.class, changed -> review())
        .onMessage(EventMessage.Subscribe.class, this::uponSubscribe)
        .onMessage(EventMessage.class, this::uponAnswer)
        .onMessage(Left.class, this::uponLeft)
        .onMessage(Tick.class, this::uponTick)
        .onMessage(Measured.class, this::uponMeasured)
        .onMessage(Close.class, close -> Behaviors.stopped())
        .onSignal(
            PreRestart.class,
            restart -> end("The feed of events has failed. Read on from the last offset."))
        .onSignal(PostStop.class, stop -> end("Synod has stopped"))
        .build();
  }

  private Behavior<FeedInput> uponWant(Want want) {
    boolean isNew = !want.reader().isClosed() && readers.add(want.reader(), want.after());
    return isNew ? review() : Behaviors.same();
  }

  private Behavior<FeedInput> uponLeft(Left left) {
    readers.remove(left.reader(), left.after());
    return review();
  }

  private Behavior<FeedInput> uponSubscribe(EventMessage.Subscribe request) {
    subscribers.add(request);
    return review();
  }

  private Behavior<FeedInput> uponAnswer(EventMessage answer) {
    if (answer instanceof EventMessage.Subscribed subscribed) {
      reached = subscribed.last();
    }
    Block block = subscriptions.hear(answer);
    if (block != null) {
      reached = Math.max(reached, block.last());
      for (long after : readers.offsets()) {
        if (after >= block.after() && after < block.last()) {
          readers.give(after, Block.read(List.of(block), after, Block.FULL_BYTES));
        }
      }
      if (block.last() > mirror.last()) {
        mirror.append(block);
        mirror.show(true);
      }
    }
    return review();
  }

  private Behavior<FeedInput> uponTick(Tick tick) {
    subscribers.forgetSilent();
    readers.forgetPages();
    Optional<String> refusal = host.refusal();
    if (refusal.isPresent()) {
      Supplier<RuntimeException> cause = () -> new IllegalStateException(refusal.get());
      events.failReaders(cause);
      readers.offsets().forEach(after -> readers.fail(after, cause));
    }
    if (doubted.isEmpty()) {
      doubted = readers.offsets().stream().filter(after -> after > reached).toList();
      if (!doubted.isEmpty()) {
        host.lastOffset()
            .whenComplete(
                (last, failure) ->
                    mailbox.tell(
                        new Measured(last == null ? OptionalLong.empty() : OptionalLong.of(last))));
      }
    }
    return review();
  }

  /** An offset that no event has had is another machine's, and its reader would miss events. */
  private Behavior<FeedInput> uponMeasured(Measured measured) {
    if (measured.last().isPresent()) {
      long last = measured.last().getAsLong();
      reached = Math.max(reached, last);
      for (long after : doubted) {
        if (after > last) {
          readers.fail(
              after,
              () ->
                  new IllegalArgumentException(
                      "\"%s\" has no event with offset %d. Its last has %d."
                          .formatted(events.machine, after, last)));
        }
      }
    }
    doubted = List.of();
    return review();
  }

  private Behavior<FeedInput> end(String reason) {
    mirror.release();
    events.failReaders(() -> new IllegalStateException(reason));
    return Behaviors.same();
  }

  /** Serves all who can be served, and sees to it that the rest will be. */
  private Behavior<FeedInput> review() {
    List<Long> offsets = readers.offsets();
    if (!offsets.isEmpty() || !subscribers.isEmpty()) {
      events.listen();
    }
    subscribers.serve();
    EventBuffer replica = host.isBound() ? events.replica() : null;
    EventBuffer.Range own = replica == null ? null : replica.range();
    boolean leads = own != null && host.leader().equals(host.self()) && !host.hangs();
    if (own != null) {
      reached = leads ? own.last() : Math.max(reached, own.last());
    }
    if (host.now() - mirrorEmptiedAt > MIRROR_NANOS) {
      emptyMirror();
    }
    var wanted = new LinkedHashSet<Long>();
    boolean inDoubt = false;
    for (long after : offsets) {
      List<Payload> found = replica == null ? List.of() : replica.read(after, Block.FULL_BYTES);
      found = found.isEmpty() ? mirror.read(after, Block.FULL_BYTES) : found;
      if (!found.isEmpty()) {
        readers.give(after, found);
      } else if (own == null || !leads || after < own.last()) {
        wanted.add(after);
      }
      inDoubt |= after > reached;
    }
    subscriptions.keep(wanted);
    subscriptions
        .expired(own)
        .forEach(
            (after, retained) ->
                readers.fail(
                    after, () -> new EventsExpiredException(events.machine, after, retained)));
    Duration next = subscriptions.send(mirror.last());
    if (!offsets.isEmpty() || !subscribers.isEmpty()) {
      Duration soon = events.tuning.retransmitAfter();
      tickWithin(inDoubt && soon.compareTo(next) < 0 ? soon : next);
    } else if (!events.hasReaders()) {
      emptyMirror();
    }
    return Behaviors.same();
  }

  private void emptyMirror() {
    mirrorEmptiedAt = host.now();
    mirror.reset(0);
    readers.forgetPages();
  }

  private void tickWithin(Duration delay) {
    long at = host.now() + delay.toNanos();
    if (!timers.isTimerActive(TICK) || at - tickAt < 0) {
      tickAt = at;
      timers.startSingleTimer(TICK, delay);
    }
  }
}
