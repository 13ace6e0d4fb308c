package dev.synod.app.lease;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.Polling;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.function.Predicate;

/**
 * A store that checks tokens, shared by several JVMs. A lock would stay with a paused process, so
 * they append to one file, and a write counts unless a larger token of its job precedes it there.
 */
record TokenStore(String file) implements Serializable {

  record Write(String job, String node, long token) {}

  void write(String job, String node, long token) throws IOException {
    Files.writeString(Path.of(file), "%s %s %d\n".formatted(job, node, token), CREATE, APPEND);
  }

  List<Write> refused() {
    var highest = new HashMap<String, Long>();
    var refused = new ArrayList<Write>();
    for (Write write : writes()) {
      if (highest.merge(write.job(), write.token(), Math::max) > write.token()) {
        refused.add(write);
      }
    }
    return refused;
  }

  /** Waits for a write that matches, and that comes after this call began. */
  Write awaitNext(String job, Predicate<Write> wanted) {
    int before = writes().size();
    return new Polling(Duration.ofMillis(100), LocalCluster.PATIENCE)
        .awaitValue(
            "a write of " + job + " in " + file,
            () ->
                writes().stream()
                    .skip(before)
                    .filter(write -> write.job().equals(job) && wanted.test(write))
                    .findFirst());
  }

  private List<Write> writes() {
    try {
      String text = Files.exists(Path.of(file)) ? Files.readString(Path.of(file)) : "";
      return text.substring(0, text.lastIndexOf('\n') + 1)
          .lines()
          .map(line -> line.split(" ", -1))
          .map(words -> new Write(words[0], words[1], Long.parseLong(words[2])))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
