package dev.synod.testkit.internal.trace;

import dev.synod.internal.protocol.Envelope;
import java.util.Locale;

/** Messages as the book writes them. */
public final class Vocabulary {
  private static final ClassValue<String> NAMES =
      new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
          return type.getSimpleName().toUpperCase(Locale.ROOT);
        }
      };

  private Vocabulary() {}

  public static String nameOf(Envelope envelope) {
    return NAMES.get(envelope.message().getClass());
  }

  public static String textOf(Envelope envelope) {
    String fields = envelope.message().toString().replaceFirst("^\\w+\\[sender=[^,]*, ", "[");
    return (envelope.group() + " " + fields).strip();
  }
}
