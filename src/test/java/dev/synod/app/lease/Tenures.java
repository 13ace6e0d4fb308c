package dev.synod.app.lease;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.app.local.LocalCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;

/**
 * When each actor that needs a lease started and stopped. All JVMs append to one file, so the order
 * of its lines is the true order, whatever the clock says.
 */
record Tenures(Path file) {
  enum Kind {
    START,
    STOP
  }

  record Event(Instant time, Kind kind, String lease, String node, long token) {}

  void record(Kind kind, String lease, String node, long token) throws IOException {
    String line = "%s %s %s %s %s\n".formatted(Instant.now(), kind, lease, node, token);
    Files.writeString(file, line, CREATE, APPEND);
  }

  List<Event> events() {
    try {
      String text = Files.exists(file) ? Files.readString(file) : "";
      return text.substring(0, text.lastIndexOf('\n') + 1).lines().map(Tenures::parse).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Event parse(String line) {
    String[] words = line.split(" ", -1);
    return new Event(
        Instant.parse(words[0]),
        Kind.valueOf(words[1]),
        words[2],
        words[3],
        Long.parseLong(words[4]));
  }

  /** Waits for a matching event of this kind, and returns the latest. */
  Event await(Kind kind, Predicate<Event> wanted) {
    Predicate<Event> matches = event -> event.kind() == kind && wanted.test(event);
    LocalCluster.await("a " + kind + " in " + file, () -> events().stream().anyMatch(matches));
    return events().stream().filter(matches).reduce((earlier, later) -> later).orElseThrow();
  }

  /** For each lease, every actor stopped before the next one started with a larger token. */
  void assertOneAtATime() {
    events().stream().collect(groupingBy(Event::lease)).values().forEach(Tenures::assertInTurn);
  }

  private static void assertInTurn(List<Event> events) {
    for (int index = 1; index < events.size(); index++) {
      Event before = events.get(index - 1);
      Event event = events.get(index);
      boolean inTurn =
          before.kind() == Kind.START
              ? event.kind() == Kind.STOP && event.token() == before.token()
              : event.kind() == Kind.START && event.token() > before.token();
      assertThat(inTurn).as("%s follows %s", event, before).isTrue();
    }
  }
}
