package dev.synod.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Writes each measurement as a line of JSON, as soon as it is taken. */
final class Output {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Option(
      names = "--json",
      paramLabel = "FILE",
      description = "Append the JSON lines to this file, as well as to standard error.")
  private @Nullable Path file;

  <T extends Record> T record(T measurement) throws IOException {
    String line = JSON.writeValueAsString(measurement);
    System.err.println(line);
    if (file != null) {
      Files.write(file, List.of(line), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
    return measurement;
  }

  static <T> List<T> read(Path file, Class<T> type) throws IOException {
    try (var lines = JSON.readerFor(type).<T>readValues(file.toFile())) {
      return lines.readAll();
    }
  }
}
