package dev.synod.app;

import com.typesafe.config.ConfigException;
import dev.synod.machine.OutcomeUnknownException;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import org.apache.pekko.ConfigurationException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code synod} command. */
@Command(
    name = "synod",
    description = "Paxos that survives a restart, for Apache Pekko.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    subcommands = {
      DemoCommand.class,
      SimulateCommand.class,
      NodeCommand.class,
      StatusCommand.class,
      VotersCommand.class,
      MachinesCommand.class,
      LeasesCommand.class,
      KeysCommand.class,
      BackupCommand.class,
      RestoreCommand.class,
      InspectCommand.class
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:Done, and all is well.",
      "1:Refused, failed or unhealthy.",
      "2:Bad arguments or configuration.",
      "3:No answer in time: the outcome is unknown."
    })
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setExecutionExceptionHandler(Main::explain);
  }

  private static int explain(Exception thrown, CommandLine command, ParseResult parsed) {
    Throwable cause =
        thrown instanceof CompletionException
            ? Objects.requireNonNullElse(thrown.getCause(), thrown)
            : thrown;
    Exit exit = exitFor(cause);
    String message = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    Output.of(command).error(message);
    return exit.code();
  }

  private static Exit exitFor(Throwable cause) {
    if (cause instanceof Failure failure) {
      return failure.exit();
    }
    if (cause instanceof ConfigException
        || cause instanceof ConfigurationException
        || cause instanceof IllegalArgumentException) {
      return Exit.BAD_INPUT;
    }
    return cause instanceof OutcomeUnknownException ? Exit.NO_ANSWER : Exit.FAILED;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"synod " + Objects.requireNonNullElse(version, "(not packaged)")};
    }
  }
}
