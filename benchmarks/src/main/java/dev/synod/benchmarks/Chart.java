package dev.synod.benchmarks;

import dev.synod.benchmarks.node.Library;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Draws the throughput that {@code compare} measured, with one scale for each workload. */
@Command(
    name = "chart",
    description = "Draw the JSON lines of compare as an SVG bar chart, and print their table.")
final class Chart implements Callable<Integer> {
  private static final int WIDTH = 720;
  private static final int LABEL_WIDTH = 150;
  private static final int LONGEST_BAR = 480;
  private static final int LINE = 22;

  @Parameters(index = "0", paramLabel = "JSON", description = "The file that compare --json wrote.")
  private Path json = Path.of("");

  @Parameters(index = "1", paramLabel = "SVG", description = "The file to write.")
  private Path svg = Path.of("");

  private final StringBuilder shapes = new StringBuilder();
  private int y;

  @Override
  public Integer call() throws IOException {
    List<Compare.Result> results = Output.read(json, Compare.Result.class);
    Table.groupBy(results, Compare.Result::workload).forEach(this::drawWorkload);
    Files.writeString(
        svg,
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%s" height="%s" font-family="sans-serif" font-size="13">
        <title>Commits per second</title>
        <rect width="100%%" height="100%%" fill="white"/>
        %s</svg>
        """
            .formatted(WIDTH, y + LINE, shapes));
    Compare.print(results);
    return 0;
  }

  private void drawWorkload(String workload, List<Compare.Result> results) {
    Map<Library, List<Compare.Result>> byLibrary = Table.groupBy(results, Compare.Result::library);
    double most = byLibrary.values().stream().mapToDouble(Compare::throughput).max().orElseThrow();
    y += LINE * 3 / 2;
    text(10, "bold", workload + " in flight, commits per second");
    byLibrary.forEach(
        (library, runs) -> {
          y += LINE;
          double throughput = Compare.throughput(runs);
          long length = Math.round(LONGEST_BAR * throughput / most);
          text(10, "normal", library.title());
          shapes.append(
              "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"16\" fill=\"%s\"/>\n"
                  .formatted(LABEL_WIDTH, y - 13, length, colour(library)));
          text(LABEL_WIDTH + length + 6, "normal", Table.format(Math.round(throughput)));
        });
  }

  private void text(long x, String weight, String text) {
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;");
    shapes.append(
        "<text x=\"%s\" y=\"%s\" font-weight=\"%s\">%s</text>\n".formatted(x, y, weight, escaped));
  }

  private static String colour(Library library) {
    return switch (library) {
      case SYNOD -> "#1f6feb";
      case FLOOR -> "#d8dee4";
      default -> "#8c959f";
    };
  }
}
