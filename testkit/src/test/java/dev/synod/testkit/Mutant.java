package dev.synod.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A patch under {@code mutants/} that breaks one rule. Its text before the diff says which. */
record Mutant(Path root, String name, String patch) {
  private static final String SUFFIX = ".patch";
  private static final String SCRIPT = "Script: ";

  static List<Mutant> all(Path root) throws IOException {
    var mutants = new ArrayList<Mutant>();
    try (var files = Files.list(root.resolve("mutants"))) {
      for (Path file : files.filter(f -> f.toString().endsWith(SUFFIX)).sorted().toList()) {
        String name = file.getFileName().toString().replace(SUFFIX, "");
        mutants.add(new Mutant(root, name, Files.readString(file)));
      }
    }
    return mutants;
  }

  boolean isDeclaredHarmless() {
    return patch.contains("\nHarmless: ");
  }

  /** The scripted test, as CLASS#METHOD, for a rule that no random run puts to the test. */
  Optional<String> script() {
    return patch
        .lines()
        .filter(line -> line.startsWith(SCRIPT))
        .map(line -> line.substring(SCRIPT.length()))
        .findFirst();
  }

  /** The patched sources, by path. A hunk is found by its text, wherever that has moved. */
  Map<String, String> apply() throws IOException {
    var sources = new TreeMap<String, String>();
    for (String diff : sections(patch, "--- a/.*\n\\+\\+\\+ b/")) {
      String path = diff.lines().findFirst().orElseThrow();
      String source = Files.readString(root.resolve(path));
      for (String hunk : sections(diff, "@@.*\n")) {
        String before = without('+', hunk);
        if (!source.contains(before) || source.indexOf(before) != source.lastIndexOf(before)) {
          throw new IllegalStateException(
              "%s no longer applies: %s must hold this once%n%s".formatted(name, path, before));
        }
        source = source.replace(before, without('-', hunk));
      }
      sources.put(path, source);
    }
    return sources;
  }

  private static List<String> sections(String text, String heading) {
    List<String> parts = List.of(text.split("(?m)^" + heading, -1));
    return parts.subList(1, parts.size());
  }

  private static String without(char sign, String hunk) {
    return hunk.lines()
        .filter(line -> line.charAt(0) != sign)
        .map(line -> line.substring(1) + "\n")
        .collect(Collectors.joining());
  }

  @Override
  public String toString() {
    return name;
  }
}
