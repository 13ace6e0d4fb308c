package dev.synod.app;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine;

/** One run of the command line, in this JVM. */
record Cli(int exit, String out, String err) {
  static Cli run(Object... arguments) {
    return runOn(Main.commandLine(), arguments);
  }

  static Cli runOn(CommandLine command, Object... arguments) {
    var out = new StringWriter();
    var err = new StringWriter();
    command.setOut(new PrintWriter(out, true)).setErr(new PrintWriter(err, true));
    int exit =
        command.execute(Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
    return new Cli(exit, out.toString(), err.toString());
  }

  /** The command line in a JVM of its own, with its temporary files under {@code scratch}. */
  static ProcessBuilder process(Path scratch, String... arguments) {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx192m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.add("-Djava.io.tmpdir=" + scratch);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command);
  }

  JsonNode json() throws JsonProcessingException {
    return new ObjectMapper().readTree(out);
  }
}
