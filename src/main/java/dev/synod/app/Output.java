package dev.synod.app;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code --json} option, and all that a command prints. Results go to standard output. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class Output {
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .addModule(new Jdk8Module())
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .build();

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  @Option(names = "--json", description = "Print each result as one line of JSON.")
  private boolean json;

  static Output of(CommandLine command) {
    return (Output)
        command.getMixins().values().stream()
            .filter(Output.class::isInstance)
            .findFirst()
            .orElseThrow();
  }

  /** Prints the value under {@code --json}, and the lines otherwise. */
  void result(Object value, List<String> lines) {
    var out = command.commandLine().getOut();
    if (json) {
      out.println(toJson(value));
    } else {
      lines.forEach(line -> out.println(printable(line)));
    }
    out.flush();
  }

  /** False once whatever read standard output has gone, as {@code head} does. */
  boolean isRead() {
    // System.out keeps its errors from a writer that is wrapped around it.
    return !System.out.checkError();
  }

  /** Prints to standard error. */
  void note(String line) {
    var err = command.commandLine().getErr();
    line.lines().forEach(part -> err.println(printable(part)));
    err.flush();
  }

  void error(String message) {
    note("synod: " + message);
    result(Map.of("error", message), List.of());
  }

  /** Aligns rows of equal length in columns. */
  static List<String> table(List<List<String>> rows) {
    String format =
        IntStream.range(0, rows.get(0).size())
            .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .mapToObj(width -> "%-" + Math.max(width, 1) + "s")
            .collect(Collectors.joining("  "));
    return rows.stream().map(row -> format.formatted(row.toArray()).stripTrailing()).toList();
  }

  /** Users' text must not move a terminal's cursor, break a line or turn its direction. */
  private static String printable(String line) {
    return line.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]", "?");
  }

  private static String toJson(Object value) {
    try {
      return JSON.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
