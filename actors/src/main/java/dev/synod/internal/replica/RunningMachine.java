package dev.synod.internal.replica;

import dev.synod.internal.audit.AuditRecord;
import dev.synod.internal.audit.Finding;
import dev.synod.internal.audit.Position;
import dev.synod.internal.digest.Aliases;
import dev.synod.internal.digest.Digest;
import dev.synod.internal.events.EventBuffer;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.OffsetQuery;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Reasons;
import dev.synod.internal.snapshot.Snapshot;
import dev.synod.internal.timers.Timer;
import dev.synod.internal.timers.Timers;
import dev.synod.machine.Applied;
import dev.synod.machine.StreamingStateMachine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.apache.pekko.serialization.Serialization;
import org.jspecify.annotations.Nullable;

/** A user's machine with its present state. Only it and its encodings call the user's code. */
@SuppressWarnings("unchecked") // The machine's own callers and snapshots made these values.
final class RunningMachine<S, C, R> {

  /** So many fit in a message. The rest are found on the next pass. */
  private static final int MOST_UNREADABLE = 1000;

  /** Stands for outcomes that nobody is told, from a failure to the end of its slot. */
  private static final Outcome UNTOLD = new Outcome.Failed(Outcome.Kind.MACHINE, "");

  /**
   * A command that this replica cannot take, though another might. An Error is no outcome: it may
   * depend on this JVM, and may have left the state half changed.
   *
   * @param neverApplied whether this replica has not got past the command since it started
   * @param alsoUnreadable later commands of the same slot
   */
  record Failure(
      Position position,
      boolean unreadable,
      Throwable cause,
      boolean neverApplied,
      List<Integer> alsoUnreadable) {
    String reason() {
      return Reasons.describe(cause);
    }
  }

  private final HostedMachine<S, C, R> hosted;
  private final Codec codec;
  private final int codeVersion;
  private final Effects effects;
  private final CommandContext<C> context;
  private S state;
  private Map<Integer, Outcome> skipped = Map.of();
  private long slot;
  private int command;

  /** Where it had come to before it last started over. */
  private Position furthest = new Position(0, 0);

  private @Nullable Failure failure;
  private long thrown;

  RunningMachine(HostedMachine<S, C, R> hosted, Codec codec, EventBuffer events) {
    this.hosted = hosted;
    this.codec = codec;
    effects = new Effects(events);
    context = new CommandContext<>(effects, codec);
    codeVersion = hosted.machine().version();
    state = hosted.machine().emptyState();
  }

  int codeVersion() {
    return codeVersion;
  }

  Class<?> codeClass() {
    return hosted.machine().getClass();
  }

  Effects effects() {
    return effects;
  }

  void beginSlot(long next, long stamp) {

    slot = next;
    command = 0;
    effects.advance(stamp);
  }

  /**
   * Applies the commands of the timers that are due, ahead of the slot's own. Those are then
   * numbered from a fixed place on, since how many timers fire may change when one is skipped.
   *
   * @param failed is told of each timer whose command has no reply
   */
  void fireTimers(BiConsumer<String, Outcome> failed) {
    Timers timers = effects.timers();
    long earlier = timers.scheduled();
    while (command < Timers.BURST && failure == null) {
      Timer next = timers.next();
      if (next == null || next.due() > effects.time().now() || next.number() >= earlier) {
        break;
      }
      timers.cancel(next.key());
      Outcome outcome = apply(next.command());
      if (failure == null && !(outcome instanceof Outcome.Returned)) {
        failed.accept(next.key(), outcome);
      }
    }
    command = command == 0 ? 0 : Timers.BURST;
  }

  /** Sets the version in force for this slot, and which of its commands the log has taken back. */
  void prepare(int version, List<AuditRecord.Stuck> takenBack) {
    context.setVersion(version);
    skipped = takenBack.isEmpty() ? Map.of() : new HashMap<>();
    for (AuditRecord.Stuck stuck : takenBack) {
      var unreadable =
          new Outcome.Failed(
              Outcome.Kind.NOT_APPLIED,
              "No replica can read the command"
                  + (stuck.unreadable() ? ": " + stuck.reason() : ""));
      stuck.alsoUnreadable().forEach(later -> skipped.put(later, unreadable));
      skipped.put(
          stuck.position().command(),
          stuck.unreadable()
              ? unreadable
              : new Outcome.Failed(Outcome.Kind.MACHINE, stuck.reason()));
    }
  }

  Outcome apply(Payload payload) {
    int index = command++;
    Outcome known = skipped.isEmpty() ? null : skipped.get(index);
    if (known != null) {
      return known;
    }
    C decoded;
    try {
      decoded = (C) codec.decode(payload);
    } catch (Codec.Failure e) {
      fail(index, true, e);
      return new Outcome.Failed(Outcome.Kind.NOT_APPLIED, "");
    }
    if (failure != null) {
      return UNTOLD;
    }
    context.begin();
    try {
      Applied<S, R> applied = hosted.machine().apply(state, decoded, context);
      state = applied.state();
      context.commit();
      return new Outcome.Returned(applied.reply());
    } catch (Exception | AssertionError e) {
      thrown = (thrown + slot) * 0x9E3779B97F4A7C15L + index + 1;
      return new Outcome.Thrown(e);
    } catch (Throwable e) {
      fail(index, false, e);
      return UNTOLD;
    } finally {
      context.end();
    }
  }

  private void fail(int index, boolean unreadable, Throwable cause) {
    var position = new Position(slot, index);
    if (failure == null) {
      failure =
          new Failure(position, unreadable, cause, !position.isBefore(furthest), new ArrayList<>());
    } else if (failure.alsoUnreadable().size() < MOST_UNREADABLE) {
      failure.alsoUnreadable().add(index);
    }
  }

  /** Present from a command that could not be taken until the state is replaced. */
  @Nullable Failure failure() {
    return failure;
  }

  void upgrade(int from) {
    state = Objects.requireNonNull(hosted.machine().upgrade(state, from), "upgrade returned null");
  }

  Finding finding() {
    return finding(
        () ->
            streams()
                ? new PiecewiseEncoding<>(streaming(), state, codec, bytes -> {}).digest()
                : codec.digest(state));
  }

  /** {@code whole} digests the state, and is not asked if the machine compares something else. */
  @SuppressWarnings("ReferenceEquality")
  Finding finding(Supplier<Digest> whole) {
    Object compared = hosted.machine().comparable(state);
    return compared == state
        ? new Finding(Digest.METHOD, codeVersion, withEffects(whole.get()), thrown)
        : new Finding(-Digest.METHOD, codeVersion, withEffects(Digest.of(compared)), thrown);
  }

  private Digest withEffects(Digest ofState) {
    return new Digest(ofState.exact() + effects.digest(), ofState.content() + effects.digest());
  }

  /** Whether the state is the one that was digested for this snapshot. */
  boolean holds(Snapshot.Summary summary) {
    return finding()
        .matches(new Finding(summary.method(), summary.version(), summary.digest(), thrown));
  }

  long thrown() {
    return thrown;
  }

  void restoreThrown(long hash) {
    thrown = hash;
  }

  void forgetThrown() {
    thrown = 0;
    effects.checked();
  }

  Outcome query(Payload payload) {
    Object decoded;
    try {
      decoded = codec.decode(payload);
    } catch (Codec.Failure e) {
      return new Outcome.Failed(
          Outcome.Kind.NOT_APPLIED, "The replica cannot read the query: " + e.getMessage());
    }
    if (decoded instanceof OffsetQuery wrapped) {
      return queryAtOffset(wrapped);
    }
    try {
      R reply = hosted.machine().query(state, (C) decoded);
      return new Outcome.Returned(Objects.requireNonNull(reply, "a reply must not be null"));
    } catch (Throwable e) {
      return new Outcome.Thrown(e);
    }
  }

  private Outcome queryAtOffset(OffsetQuery wrapped) {
    Optional<Payload> reply = Optional.empty();
    if (wrapped.query().isPresent()) {
      Outcome outcome = query(wrapped.query().get());
      if (!(outcome instanceof Outcome.Returned returned)) {
        return outcome;
      }
      try {
        reply = Optional.of(codec.encode(returned.reply()));
      } catch (Codec.Failure e) {
        return Outcome.Failed.withoutReply(true, "cannot be sent. " + e.getMessage());
      }
    }
    return new Outcome.Returned(new OffsetQuery.Reply(effects.lastOffset(), reply));
  }

  boolean streams() {
    return hosted.machine() instanceof StreamingStateMachine;
  }

  /** No command may be applied while the result is in use. */
  StateEncoding encode(Serialization serialization, LongConsumer taken) {
    return streams()
        ? new PiecewiseEncoding<>(streaming(), state, codec, taken)
        : JacksonEncoding.of(state, codec, serialization, taken)
            .orElseGet(() -> new SerializerEncoding(state, codec, taken));
  }

  void reset() {
    Position reached = failure == null ? new Position(slot, command) : failure.position();
    furthest = furthest.isBefore(reached) ? reached : furthest;
    failure = null;
    beginSlot(0, 0);
    effects.restore(MachineImage.EffectsImage.NONE);
    state = hosted.machine().emptyState();
  }

  void restore(Payload whole, Serialization serialization) {
    state =
        (S)
            JacksonEncoding.readLarge(whole, state, serialization)
                .orElseGet(() -> codec.decode(whole));
  }

  void restoreAliases(Aliases aliases) {
    state = (S) aliases.restoreIn(state);
  }

  void restorePiece(Payload piece) {
    state = PiecewiseEncoding.add(streaming(), state, codec.decode(piece));
  }

  private StreamingStateMachine<S, C, R, ?> streaming() {
    if (hosted.machine() instanceof StreamingStateMachine<S, C, R, ?> streaming) {
      return streaming;
    }
    throw new IllegalStateException(
        "The snapshot is in pieces, so %s must be a StreamingStateMachine"
            .formatted(hosted.machine().getClass().getName()));
  }

  void publish() {
    hosted.observer().accept(state);
  }
}
