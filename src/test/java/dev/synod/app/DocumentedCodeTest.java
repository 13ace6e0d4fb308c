package dev.synod.app;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class DocumentedCodeTest {
  private static final Path DOCS = Path.of("../docs");

  /** A link to a file at the end of a paragraph, then a block of code. */
  private static final Pattern SNIPPET =
      Pattern.compile("\\]\\(([^)\\s]+)\\):\\R\\R```\\w+\\R(.*?)```", Pattern.DOTALL);

  /** The class of an algorithm in bold, then its table. */
  private static final Pattern CLAUSES =
      Pattern.compile("\\*\\*Algorithm[^`]*`(\\w+)`.*\\R\\R((?:\\|.*\\R)+)");

  private static final Pattern METHOD = Pattern.compile("`(?:(\\w+)\\.)?(\\w+)`");

  @Test
  void everySnippetOfTheWorkedExampleIsTakenFromTheFileThatItLinksTo() throws IOException {
    checkSnippets("state-machines.md", "```");
  }

  @Test
  void everySnippetOnEventsIsTakenFromTheFileThatItLinksTo() throws IOException {
    checkSnippets("events.md", "```");
  }

  @Test
  void everySnippetOnChangingAMachineIsTakenFromTheFileThatItLinksTo() throws IOException {
    checkSnippets("changing-a-machine.md", "```");
  }

  @Test
  void everyJavaSnippetOnLeasesIsTakenFromTheFileThatItLinksTo() throws IOException {
    checkSnippets("embedding.md", "```java");
    checkSnippets("singleton.md", "```java");
  }

  @Test
  void everySnippetOnTheLifecycleIsTakenFromTheTestThatItLinksTo() throws IOException {
    checkSnippets("lifecycle.md", "```java");
  }

  @Test
  void everySnippetOnTheLayersIsTakenFromTheTestThatItLinksTo() throws IOException {
    checkSnippets("layers.md", "```");
  }

  @Test
  void everyJavaSnippetOnTheStoreAndItsTestsIsTakenFromTheFileThatItLinksTo() throws IOException {
    checkSnippets("../README.md", "```java");
    checkSnippets("key-value.md", "```java");
    checkSnippets("testing.md", "```java");
  }

  /** A method that is named without a class belongs to the class that heads its table. */
  @Test
  void everyMethodThatIsGivenForAClauseOfTheBookExists() throws Exception {
    String page = Files.readString(DOCS.resolve("architecture.md"));
    List<MatchResult> tables = CLAUSES.matcher(page).results().toList();

    assertThat(tables).hasSize(3);
    for (MatchResult table : tables) {
      List<MatchResult> methods = METHOD.matcher(table.group(2)).results().toList();
      assertThat(methods).isNotEmpty();
      for (MatchResult method : methods) {
        String owner = Objects.requireNonNullElse(method.group(1), table.group(1));
        assertThat(Class.forName("dev.synod.paxos." + owner).getDeclaredMethods())
            .as(owner)
            .extracting(Method::getName)
            .contains(method.group(2));
      }
    }
  }

  /** The page must have a snippet for each line that is this fence. */
  private static void checkSnippets(String name, String fence) throws IOException {
    String page = Files.readString(DOCS.resolve(name));
    List<MatchResult> snippets = SNIPPET.matcher(page).results().toList();

    assertThat(snippets).isNotEmpty().hasSize((int) page.lines().filter(fence::equals).count());
    for (MatchResult snippet : snippets) {
      assertThat(unindented(Files.readString(DOCS.resolve(name).resolveSibling(snippet.group(1)))))
          .contains(unindented(snippet.group(2)));
    }
  }

  private static String unindented(String code) {
    return code.lines().map(String::strip).collect(joining("\n"));
  }
}
