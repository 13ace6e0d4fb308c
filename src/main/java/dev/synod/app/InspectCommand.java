package dev.synod.app;

import dev.synod.cluster.Backup;
import dev.synod.journal.Inspection;
import dev.synod.journal.Inspection.History;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "inspect",
    description =
        "Verify and summarise a stopped node's directory or a backup, without writing to it.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class InspectCommand implements Callable<Integer> {
  @Parameters(paramLabel = "PATH", description = "The node's synod.data-dir, or a backup file.")
  private Path directory;

  @Mixin private final Output output = new Output();

  @Override
  public Integer call() throws IOException {
    if (Files.isRegularFile(directory)) {
      BackupCommand.print(output, Backup.inspect(directory), "No damage found.");
      return Exit.OK.code();
    }
    Inspection found = inspect();
    output.result(found, describe(found));
    return Exit.okIf(found.damage().isEmpty()).code();
  }

  private Inspection inspect() throws IOException {
    if (!Files.isDirectory(directory)) {
      throw new Failure(Exit.BAD_INPUT, directory + " is not a directory or a file");
    }
    try {
      return Inspection.of(directory);
    } catch (NoSuchFileException e) {
      throw new Failure(Exit.BAD_INPUT, String.valueOf(e.getMessage()), e);
    } catch (AccessDeniedException e) {
      throw new Failure(Exit.FAILED, "Cannot read " + e.getFile() + ". Run as its owner.", e);
    }
  }

  private List<String> describe(Inspection found) {
    var lines = new ArrayList<String>();
    lines.add("%s: format %d, %d bytes".formatted(directory, found.format(), found.bytes()));
    var segments = new ArrayList<>(List.of(List.of("SEGMENT", "BYTES", "USED", "LIVE")));
    for (var s : found.segments()) {
      segments.add(List.of(s.file(), "" + s.bytes(), "" + s.used(), "" + s.live()));
    }
    var histories =
        new ArrayList<>(List.of(List.of("PERSISTENCE ID", "EVENTS", "LAST", "SNAPSHOT")));
    found.histories().forEach(history -> histories.add(row(history)));
    for (var rows : List.of(segments, histories)) {
      lines.add("");
      lines.addAll(Output.table(rows));
    }
    lines.add("");
    found
        .tornTail()
        .map(
            at ->
                "The write at offset %d of %s is unfinished. The next start drops it."
                    .formatted(at.offset(), at.file()))
        .ifPresent(lines::add);
    found.damage().forEach(damage -> lines.add(damage.message()));
    if (found.damage().isEmpty()) {
      lines.add("No damage found.");
    }
    return lines;
  }

  private static List<String> row(History history) {
    return List.of(
        history.persistenceId(),
        Long.toString(history.events()),
        Long.toString(history.highestSequenceNr()),
        history
            .snapshot()
            .map(s -> "at %d, %d bytes".formatted(s.sequenceNr(), s.bytes()))
            .orElse("-"));
  }
}
