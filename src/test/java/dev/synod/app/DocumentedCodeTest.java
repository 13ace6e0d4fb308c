package dev.synod.app;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class DocumentedCodeTest {
  private static final Path DOCS = Path.of("../docs");

  /** A link to a file at the end of a paragraph, then a block of code. */
  private static final Pattern SNIPPET =
      Pattern.compile("\\]\\(([^)\\s]+)\\):\\R\\R```\\w+\\R(.*?)```", Pattern.DOTALL);

  @Test
  void everySnippetOfTheWorkedExampleIsTakenFromTheFileThatItLinksTo() throws IOException {
    checkSnippets("state-machines.md", "```");
  }

  @Test
  void everyJavaSnippetOnLeasesIsTakenFromTheFileThatItLinksTo() throws IOException {
    checkSnippets("embedding.md", "```java");
  }

  /** The page must have a snippet for each line that is this fence. */
  private static void checkSnippets(String name, String fence) throws IOException {
    String page = Files.readString(DOCS.resolve(name));
    List<MatchResult> snippets = SNIPPET.matcher(page).results().toList();

    assertThat(snippets).isNotEmpty().hasSize((int) page.lines().filter(fence::equals).count());
    for (MatchResult snippet : snippets) {
      assertThat(unindented(Files.readString(DOCS.resolve(snippet.group(1)))))
          .contains(unindented(snippet.group(2)));
    }
  }

  private static String unindented(String code) {
    return code.lines().map(String::strip).collect(joining("\n"));
  }
}
