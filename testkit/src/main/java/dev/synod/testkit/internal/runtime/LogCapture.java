package dev.synod.testkit.internal.runtime;

import org.apache.pekko.actor.AbstractActor;
import org.apache.pekko.actor.typed.javadsl.Receive;
import org.apache.pekko.event.Logging;
import org.slf4j.LoggerFactory;

/**
 * Takes what simulated processes log into their run. SLF4J has no way to listen in, so with another
 * provider than Logback their lines go to that provider, and not into the trace.
 */
final class LogCapture {
  private LogCapture() {}

  static void install() {
    // By name, since Logback need not be on the class path.
    String provider = LoggerFactory.getILoggerFactory().getClass().getName();
    if (provider.equals("ch.qos.logback.classic.LoggerContext")) {
      LogbackFilter.install();
    }
  }

  /** Classic actors, the plugins among them, report to the event stream instead of SLF4J. */
  static final class ClassicErrors extends AbstractActor {
    @Override
    public Receive createReceive() {
      return receiveBuilder().match(Logging.Error.class, ClassicErrors::report).build();
    }

    private static void report(Logging.Error error) {
      Incarnation source = ActorHost.runningOnThisThread();
      if (source != null) {
        source.report(String.valueOf(error.message()), error.cause());
      }
    }
  }
}
