package dev.synod.testkit.internal.trace;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * What happened in a run. The digest is always kept, and the events only if asked for.
 *
 * <p>The digest covers every step and each event's time, kind, process and name. It leaves out
 * texts, which are computed only when events are kept.
 */
public final class Trace {
  static final long NO_MESSAGE = -1;

  public enum Kind {
    SENT,
    DELIVERED,
    DROPPED,
    WRITE,
    START,
    CRASH,
    PAUSE,
    RESUME,
    EPOCH,
    DECISION,
    NOTE
  }

  /** Events with the same {@code message} number are the sending and the fates of one message. */
  record Event(long time, Kind kind, String process, String name, String text, long message) {
    String milliseconds() {
      return String.format(Locale.ROOT, "%.3f", time / 1e6);
    }

    /** One line, whatever the name and text hold. */
    String line() {
      return String.format(
              "%12s ms  %-8s %-9s %s %s",
              milliseconds(), process, kind.name().toLowerCase(Locale.ROOT), name, text)
          .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ")
          .stripTrailing();
    }
  }

  private final LongSupplier clock;
  private final boolean keepsEvents;
  private final List<Event> events = new ArrayList<>();
  private long digest;

  public Trace(LongSupplier clock, boolean keepsEvents) {
    this.clock = clock;
    this.keepsEvents = keepsEvents;
  }

  public void record(Kind kind, String process, String name) {
    record(kind, process, name, () -> "");
  }

  public void record(Kind kind, String process, String name, Supplier<String> text) {
    record(kind, process, name, text, NO_MESSAGE);
  }

  public void record(Kind kind, String process, String name, Supplier<String> text, long message) {
    mix(clock.getAsLong());
    mix(kind.name().hashCode());
    mix(process.hashCode());
    mix(name.hashCode());
    keep(kind, process, name, text, message);
  }

  /** Keeps a log line. It stays out of the digest, since libraries log some things only once. */
  public void log(String process, String level, Supplier<String> text) {
    keep(Kind.NOTE, process, level, text, NO_MESSAGE);
  }

  /** Adds a value, such as the hash of a decision, to the digest. */
  public void mix(long value) {
    long product = (digest + value + 1) * 0x9E3779B97F4A7C15L;
    digest = product ^ (product >>> 29);
  }

  public long digest() {
    return digest;
  }

  public String toText() {
    return events.stream().map(event -> event.line() + "\n").collect(Collectors.joining());
  }

  public String toHtml(String title) {
    return new SpaceTimeDiagram(events).toHtml(title);
  }

  private void keep(Kind kind, String process, String name, Supplier<String> text, long message) {
    if (keepsEvents) {
      events.add(new Event(clock.getAsLong(), kind, process, name, text.get(), message));
    }
  }
}
