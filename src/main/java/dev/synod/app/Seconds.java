package dev.synod.app;

import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a timeout. */
final class Seconds implements ITypeConverter<Duration> {
  @Override
  public Duration convert(String typed) {
    if (!typed.matches("[1-9][0-9]{0,6}s?")) {
      throw new TypeConversionException(
          "'" + typed + "' is not a positive number of seconds. It must be a whole number.");
    }
    return Duration.ofSeconds(Long.parseLong(typed.replace("s", "")));
  }
}
