package dev.synod.app;

import dev.synod.cluster.Backup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description = "Fill one voter's empty directory from a backup, to found a new cluster.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class RestoreCommand implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", description = "The same backup for every voter.")
  private Path backup;

  @Mixin private final ConfigFile file = new ConfigFile();
  @Mixin private final Output output = new Output();

  @Override
  public Integer call() throws IOException {
    if (!Files.isRegularFile(backup)) {
      throw new Failure(Exit.BAD_INPUT, "There is no file %s.".formatted(backup));
    }
    // Pekko would start SLF4J on several threads at once, which makes it warn.
    LoggerFactory.getILoggerFactory();
    BackupCommand.print(
        output,
        Backup.restore(backup, file.read()),
        "Done. Restore each other voter from this same file, and then start them all.");
    return Exit.OK.code();
  }
}
