package dev.synod.testkit.internal.checks;

import com.google.errorprone.annotations.FormatMethod;
import dev.synod.testkit.internal.trace.Trace;

/** Where the checks report what they see in one run. */
public interface Findings {
  /** Ends the run after this step. Throwing here would only fail the actor that is running. */
  @FormatMethod
  void violate(String format, Object... details);

  void count(String rarePath);

  Trace trace();
}
