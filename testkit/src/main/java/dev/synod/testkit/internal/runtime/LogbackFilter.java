package dev.synod.testkit.internal.runtime;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;
import org.slf4j.helpers.MessageFormatter;

/**
 * Diverts what simulated processes log into their trace, and leaves all other logging alone. The
 * log is also the one place where Pekko tells of every exception that escapes an actor.
 */
final class LogbackFilter extends TurboFilter {
  private static final LogbackFilter FILTER = new LogbackFilter();

  private LogbackFilter() {}

  static synchronized void install() {
    ((LoggerContext) LoggerFactory.getILoggerFactory()).getTurboFilterList().addIfAbsent(FILTER);
  }

  @Override
  public FilterReply decide(
      @Nullable Marker marker,
      Logger logger,
      Level level,
      @Nullable String format,
      Object @Nullable [] arguments,
      @Nullable Throwable thrown) {
    Incarnation source = ActorHost.runningOnThisThread();
    if (source == null) {
      return FilterReply.NEUTRAL;
    }
    if (!level.isGreaterOrEqual(Level.INFO)) {
      return FilterReply.DENY;
    }
    if (format == null && thrown == null) {
      return FilterReply.ACCEPT; // The caller only asks whether the level is enabled.
    }
    Throwable cause = thrown != null ? thrown : MessageFormatter.getThrowableCandidate(arguments);
    if (cause != null && level.isGreaterOrEqual(Level.ERROR)) {
      source.report(text(format, arguments), cause);
    } else if (source.isAlive()) {
      source.trace().log(source.process().name(), level.toString(), () -> text(format, arguments));
    }
    return FilterReply.DENY;
  }

  private static String text(@Nullable String format, Object @Nullable [] arguments) {
    return MessageFormatter.basicArrayFormat(Objects.toString(format, ""), arguments);
  }
}
