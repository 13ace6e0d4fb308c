package dev.synod.benchmarks;

import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** A Markdown table. */
final class Table {
  private final StringBuilder text = new StringBuilder();
  private boolean disturbed;

  Table(String... headings) {
    row((Object[]) headings);
    text.append("|---".repeat(headings.length)).append("|\n");
  }

  void row(Object... cells) {
    text.append(
        Arrays.stream(cells).map(Table::format).collect(Collectors.joining(" | ", "| ", " |\n")));
  }

  /** The label, with a footnote mark if other programs used the machine. */
  String flag(String label, boolean wasDisturbed) {
    disturbed |= wasDisturbed;
    return wasDisturbed ? label + " \\*" : label;
  }

  void print() {
    System.out.println(text);
    if (disturbed) {
      System.out.println(
          "\\* Other programs used more than 15 percent of the machine during a measurement.\n");
    }
  }

  static String format(Object cell) {
    if (cell instanceof Double number) {
      return String.format(Locale.ROOT, Math.abs(number) < 100 ? "%.2f" : "%,.0f", number);
    }
    return cell instanceof Long number
        ? String.format(Locale.ROOT, "%,d", number)
        : cell.toString();
  }

  static <T> double median(Collection<T> items, ToDoubleFunction<T> value) {
    double[] sorted = items.stream().mapToDouble(value).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  /** Groups the items, in order of first appearance. */
  static <T, K> Map<K, List<T>> groupBy(List<T> items, Function<T, K> key) {
    return items.stream()
        .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
  }
}
