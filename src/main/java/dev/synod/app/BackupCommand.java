package dev.synod.app;

import dev.synod.cluster.Backup;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "backup", description = "Write all of a running cluster's data to one file.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class BackupCommand implements Callable<Integer> {
  private static final long REPORT_NANOS = Duration.ofSeconds(1).toNanos();

  /** A {@link Backup}, with its time as text. */
  record Summary(
      String id,
      String cluster,
      String began,
      Optional<String> survivor,
      List<Backup.Machine> machines) {}

  @Parameters(paramLabel = "FILE", description = "It is replaced only by a complete backup.")
  private Path file;

  @Option(
      names = "--survivor",
      paramLabel = "ID",
      description =
          "After the loss of a majority: take what this one running voter knows. It may lack acknowledged writes.")
  private @Nullable String survivor;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      defaultValue = "3600",
      converter = Seconds.class,
      description = "How long the whole backup may take. Default: ${DEFAULT-VALUE}.")
  private Duration timeout;

  @Mixin private final Client client = new Client();
  @Mixin private final Output output = new Output();

  private long reportedAt = System.nanoTime();

  @Override
  public Integer call() {
    Backup backup =
        client.run(
            (synod, configured) ->
                (survivor == null
                        ? synod.backup(file, timeout, this::report)
                        : synod.backupSurvivor(survivor, file, timeout, this::report))
                    .toCompletableFuture()
                    .join());
    print(output, backup, "Done. It is in %s.".formatted(file));
    return Exit.OK.code();
  }

  private void report(Backup.Progress progress) {
    if (System.nanoTime() - reportedAt > REPORT_NANOS
        || progress.machinesDone() == progress.machines()) {
      reportedAt = System.nanoTime();
      output.note(
          "%d of %d machines, %d bytes"
              .formatted(progress.machinesDone(), progress.machines(), progress.bytes()));
    }
  }

  static void print(Output output, Backup backup, String conclusion) {
    var rows = new ArrayList<>(List.of(List.of("MACHINE", "SLOT", "BYTES")));
    backup.machines().forEach(m -> rows.add(List.of(m.name(), "" + m.slot(), "" + m.bytes())));
    var lines = new ArrayList<String>();
    lines.add(
        "Backup %s of cluster %s, begun at %s"
            .formatted(backup.id(), backup.cluster(), backup.began()));
    lines.add("");
    lines.addAll(Output.table(rows));
    lines.add("");
    backup
        .survivor()
        .map(
            id ->
                "It was taken from voter %s alone. It lacks any write that %<s had not stored as decided, even one that was acknowledged."
                    .formatted(id))
        .ifPresent(lines::add);
    lines.add(conclusion);
    String began = backup.began().toString();
    output.result(
        new Summary(backup.id(), backup.cluster(), began, backup.survivor(), backup.machines()),
        lines);
  }
}
