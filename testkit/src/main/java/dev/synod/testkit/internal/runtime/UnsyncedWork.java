package dev.synod.testkit.internal.runtime;

import dev.synod.journal.internal.disk.Faults.Operation;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What a restarted process can read, but a power cut would still take away. A real cut at just that
 * moment is too rare to wait for.
 */
final class UnsyncedWork {
  private final Set<String> segments = new TreeSet<>();
  private final Set<String> directories = new TreeSet<>();
  private final Set<String> directoriesOfKilled = new TreeSet<>();

  /** Takes names such as "journal/FILE". */
  void performed(Operation operation, String file) {
    String directory = file.substring(0, file.indexOf('/'));
    switch (operation) {
      case READ -> {}
      case WRITE -> {
        if (file.startsWith("journal/segment")) {
          segments.add(file);
        }
      }
      case SYNC -> segments.remove(file);
      case CREATE, RENAME, DELETE -> directories.add(directory);
      case SYNC_DIRECTORY -> {
        directories.remove(directory);
        directoriesOfKilled.remove(directory);
      }
    }
  }

  void killed() {
    directoriesOfKilled.addAll(directories);
    segments.clear();
  }

  void lost() {
    segments.clear();
    directories.clear();
    directoriesOfKilled.clear();
  }

  List<String> atRisk() {
    return Stream.concat(segments.stream(), directoriesOfKilled.stream()).toList();
  }
}
