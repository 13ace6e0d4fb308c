package dev.synod.benchmarks.harness;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.typesafe.config.ConfigRenderOptions;
import dev.synod.app.local.Jvm;
import dev.synod.app.local.JvmTask;
import dev.synod.benchmarks.node.Library;
import dev.synod.benchmarks.node.StoreHost;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three members of etcd on 127.0.0.1, and a client's JVM each for them and for a Synod cluster. */
public final class StoreRig implements AutoCloseable {
  private static final int MEMBERS = 3;
  private static final int CLIENT_HEAP_MIB = 1024;
  private static final int REPLY_SECONDS = 600;

  /** Ends the program when its standard input closes, so that it cannot outlive the benchmark. */
  private static final List<String> TIED =
      List.of("sh", "-c", "\"$@\" </dev/null & read -r unused; kill -9 $!; wait", "sh");

  /** The JVM that calls one store. */
  public record Client(String store, Jvm<StoreHost> jvm, Path log) {
    @SuppressWarnings("unchecked") // The JVM answers each task with that task's result.
    public <R> R call(JvmTask<StoreHost, R> task) throws IOException {
      try {
        return (R) jvm.submit(task).orTimeout(REPLY_SECONDS, SECONDS).join();
      } catch (CompletionException e) {
        throw new IOException(store + "'s client failed, and logged:\n" + Files.readString(log), e);
      }
    }
  }

  private final NodeOptions options;
  private final Scratch scratch = Scratch.create();
  private final List<Process> members = new CopyOnWriteArrayList<>();
  private final List<Client> clients = new CopyOnWriteArrayList<>();
  private boolean closed;

  public StoreRig(NodeOptions options) throws IOException {
    this.options = options;
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  public Client synodClient(Cluster cluster) throws IOException {
    MemberJvm voter = cluster.leader();
    String system = voter.call(host -> host.synod().system().name());
    String voters =
        voter.call(
            host ->
                host.synod()
                    .system()
                    .settings()
                    .config()
                    .getObject("synod.voters")
                    .render(ConfigRenderOptions.concise()));
    return client("Synod", List.of("synod", system, voters));
  }

  /** Starts the members, with etcd's defaults, and then their client. */
  public Client etcdClient(String program) throws IOException {
    String cluster =
        IntStream.range(0, MEMBERS)
            .mapToObj(id -> "m" + id + "=" + peerUrl(id))
            .collect(Collectors.joining(","));
    var arguments = new ArrayList<>(List.of("etcd"));
    for (int id = 0; id < MEMBERS; id++) {
      Path home = Files.createDirectories(scratch.home(id));
      var command = new ArrayList<>(TIED);
      command.addAll(
          List.of(
              program,
              "--name=m" + id,
              "--data-dir=" + home.resolve("data"),
              "--listen-client-urls=" + clientUrl(id),
              "--advertise-client-urls=" + clientUrl(id),
              "--listen-peer-urls=" + peerUrl(id),
              "--initial-advertise-peer-urls=" + peerUrl(id),
              "--initial-cluster=" + cluster,
              "--logger=zap",
              "--log-level=error"));
      members.add(
          new ProcessBuilder(command)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start());
      arguments.add(clientUrl(id));
    }
    return client("etcd", arguments);
  }

  /** The members of etcd and the clients. */
  public List<ProcessHandle> processes() {
    return Stream.concat(
            members.stream().flatMap(Process::children),
            clients.stream().flatMap(client -> ProcessHandle.of(client.jvm().pid()).stream()))
        .toList();
  }

  private Client client(String store, List<String> arguments) throws IOException {
    int id = MEMBERS + clients.size();
    Path log = Files.createDirectories(scratch.home(id)).resolve("log");
    var command = new ArrayList<>(options.jvmFlags(Library.SYNOD, CLIENT_HEAP_MIB, id));
    command.addAll(List.of("-Djava.io.tmpdir=" + scratch.home(id), StoreHost.class.getName()));
    command.addAll(arguments);
    var client = new Client(store, new Jvm<>(command, log), log);
    clients.add(client);
    return client;
  }

  private String clientUrl(int member) {
    return "http://127.0.0.1:" + (scratch.firstPort() + 2 * member);
  }

  private String peerUrl(int member) {
    return "http://127.0.0.1:" + (scratch.firstPort() + 2 * member + 1);
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    for (Client client : clients) {
      client
          .jvm()
          .terminate()
          .completeOnTimeout(null, 10, SECONDS)
          .thenRun(client.jvm()::kill)
          .join();
    }
    for (Process member : members) {
      try {
        member.getOutputStream().close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      member.onExit().join();
    }
    scratch.delete();
  }
}
