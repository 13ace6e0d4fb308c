package dev.synod.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.internal.Encoded;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.timers.Timer;
import dev.synod.internal.timers.Timers;
import dev.synod.machine.MachineContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.util.ByteString;

/**
 * Collects what one command asks for, and passes it on only if the command returns. Its limits are
 * not settings, since a command must throw on all replicas or on none.
 */
final class CommandContext<C> implements MachineContext<C> {
  private static final int MAX_VALUE_BYTES = 1 << 20;
  private static final int MAX_COMMAND_BYTES = 8 << 20;
  private static final int MAX_KEY_BYTES = 4 << 10;

  /** So that a command cannot ask for empty things without end. */
  private static final int REQUEST_OVERHEAD_BYTES = 64;

  private static final Duration LONGEST_DELAY = Duration.ofDays(365_000);

  private final Effects effects;
  private final Codec codec;
  private final List<Runnable> requests = new ArrayList<>();
  private int version = 1;
  private boolean open;
  private int emitted;
  private long bytes;
  private long timerBytes;

  CommandContext(Effects effects, Codec codec) {
    this.effects = effects;
    this.codec = codec;
  }

  void setVersion(int inForce) {
    version = inForce;
  }

  void begin() {
    open = true;
  }

  void commit() {
    for (int index = 0; index < requests.size(); index++) {
      requests.get(index).run();
    }
  }

  void end() {
    open = false;
    requests.clear();
    emitted = 0;
    bytes = 0;
    timerBytes = 0;
  }

  @Override
  public int version() {
    return version;
  }

  @Override
  public Instant now() {
    requireOpen();
    return effects.time().instant();
  }

  @Override
  public long lastOffset() {
    requireOpen();
    return effects.lastOffset() + emitted;
  }

  @Override
  public void emit(Object event) {
    if (counts()) {
      Frozen frozen = freeze(Objects.requireNonNull(event, "event"));
      add(frozen.payload().bytes().size(), () -> effects.emit(frozen.payload(), frozen.digest()));
      emitted++;
    }
  }

  @Override
  public void schedule(String key, Duration delay, C command) {
    if (!counts()) {
      return;
    }
    checkKey(key);
    Frozen frozen = freeze(Objects.requireNonNull(command, "command"));
    long size = Timer.bytes(key, frozen.payload());
    if (effects.timers().bytesWithout(key) + timerBytes + size > Timers.MAX_BYTES) {
      throw new IllegalStateException(
          "The machine's timers would take over %d MiB".formatted(Timers.MAX_BYTES >> 20));
    }
    Duration bounded = delay.compareTo(LONGEST_DELAY) < 0 ? delay : LONGEST_DELAY;
    long micros = delay.isNegative() ? 0 : TimeUnit.MICROSECONDS.convert(bounded.plusNanos(999));
    long due = effects.time().now() + micros;
    add(size, () -> effects.schedule(key, due, frozen.payload(), frozen.digest()));
    timerBytes += size;
  }

  @Override
  public void cancel(String key) {
    if (counts()) {
      add(key.length(), () -> effects.timers().cancel(key));
    }
  }

  /**
   * A command of format 1 has no time. It had no events or timers either, and replicas that replay
   * from different snapshots would not agree on those that newer code gives it.
   */
  private boolean counts() {
    requireOpen();
    return effects.time().now() > 0;
  }

  private void requireOpen() {
    if (!open) {
      throw new IllegalStateException("A MachineContext may be used only until apply returns");
    }
  }

  private void add(long size, Runnable request) {
    if (bytes + size + REQUEST_OVERHEAD_BYTES > MAX_COMMAND_BYTES) {
      throw new IllegalArgumentException(
          "The events and timers of one command may take %d MiB"
              .formatted(MAX_COMMAND_BYTES >> 20));
    }
    bytes += size + REQUEST_OVERHEAD_BYTES;
    requests.add(request);
  }

  private static void checkKey(String key) {
    byte[] stored = Objects.requireNonNull(key, "key").getBytes(UTF_8);
    if (stored.length > MAX_KEY_BYTES) {
      throw new IllegalArgumentException(
          "A timer's key may take %d bytes of UTF-8, not %d"
              .formatted(MAX_KEY_BYTES, stored.length));
    }
    if (!key.equals(new String(stored, UTF_8))) {
      throw new IllegalArgumentException("A timer's key must be valid Unicode");
    }
  }

  private record Frozen(Payload payload, long digest) {}

  private Frozen freeze(Object value) {
    try {
      boolean own = value instanceof Encoded;
      Payload payload = own ? codec.encode(value) : codec.encodeReadable(value);
      if (payload.bytes().size() > MAX_VALUE_BYTES) {
        throw new IllegalArgumentException(
            "The %s takes %d bytes, over the limit of %d for an event or a timer's command"
                .formatted(
                    value.getClass().getTypeName(), payload.bytes().size(), MAX_VALUE_BYTES));
      }
      // A user's serializer may return an array of the state, which a later command changes.
      ByteString copy =
          own ? payload.bytes() : ByteString.fromArrayUnsafe(payload.bytes().toArray());
      return new Frozen(
          new Payload(payload.serializer(), payload.manifest(), copy),
          codec.digest(value).content());
    } catch (Codec.Failure e) {
      if (e.getCause() instanceof OutOfMemoryError || e.getCause() instanceof LinkageError) {
        // Other replicas may not meet it, so it must not pass for the command's outcome.
        throw (Error) e.getCause();
      }
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
