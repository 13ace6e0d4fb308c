package dev.synod.app.demo;

import static java.util.stream.Collectors.joining;

import dev.synod.app.example.BoxOffice;
import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.DecisionKey;
import dev.synod.cluster.Synod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Three JVMs agree, lose their leader, all die, and remember. Each claim is checked first. */
public final class Demo {
  private static final int CUSTOMERS = 300;
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final LocalCluster cluster;
  private final Consumer<String> timeline;
  private final Sale sale;
  private final Map<String, String> decided = new TreeMap<>();

  /** Takes three nodes that have never run. */
  public Demo(LocalCluster cluster, Consumer<String> timeline) {
    this.cluster = cluster;
    this.timeline = timeline;
    sale = new Sale(cluster);
  }

  /** Tells the story, and throws if a claim does not hold. */
  public void run() {
    startThree();
    decide("home-region", "eu-west", "us-east", "ap-south");
    LocalNode leader = sellSeatsWhileTheLeaderDies();
    decide("release-day", "monday", "thursday");
    bringBack(leader);
    killAndRestartAll();
  }

  private void startThree() {
    say("Starting three JVMs: %s".formatted(describe(cluster.nodes())));
    cluster.configure("include required(classpath(\"seats.conf\"))");
    cluster.onStart(BoxOffice::new);
    cluster.start(cluster.nodes());
    cluster.awaitMembers();
    cluster.awaitReady();
    say("They have formed a Pekko Cluster, and %s leads".formatted(cluster.leader()));
  }

  private void decide(String name, String... values) {
    List<LocalNode> nodes = cluster.running();
    var proposals = new ArrayList<String>();
    var answers = new ArrayList<CompletableFuture<String>>();
    for (int i = 0; i < values.length; i++) {
      String value = values[i];
      proposals.add(nodes.get(i) + " proposes " + value);
      answers.add(nodes.get(i).call(system -> Synod.get(system).decide(key(name), value, TIMEOUT)));
    }
    say("For %s, %s".formatted(name, String.join(", ", proposals)));
    List<String> winners = answers.stream().map(CompletableFuture::join).distinct().toList();
    check(winners.size() == 1, "the nodes decided differently: %s".formatted(winners));
    check(Set.of(values).containsAll(winners), "nobody proposed %s".formatted(winners));
    decided.put(name, winners.get(0));
    say("  %s decide %s".formatted(names(nodes), winners.get(0)));
  }

  private LocalNode sellSeatsWhileTheLeaderDies() {
    LocalNode leader = cluster.leader();
    Scoreboard scoreboard = openTheSale(leader);
    Doorman.Post first = Doorman.find(leader);
    cluster.nodes().forEach(Doorman::stand);
    say("A singleton runs on %s, with fencing token %d".formatted(first.node(), first.token()));
    var moved = new CompletableFuture<String>();
    say("%d customers reserve seats through all three nodes".formatted(CUSTOMERS));
    sale.run(
        CUSTOMERS,
        () -> {
          long pid = leader.pid();
          leader.kill();
          say("  kill -9 %d: the leader, %s, dies halfway through".formatted(pid, leader));
          long killedAt = System.nanoTime();
          var unused = moved.completeAsync(() -> awaitHandOver(first, killedAt));
        });
    say(
        "  %s takes over. Orders that were interrupted and sent again: %d"
            .formatted(cluster.leader(), sale.retries()));
    cluster.running().forEach(this::checkSeats);
    say("  Each customer holds the one seat promised: none lost, none repeated");
    say(moved.join());
    closeTheSale(scoreboard);
    return leader;
  }

  private Scoreboard openTheSale(LocalNode leader) {
    var scoreboard = new Scoreboard(other(leader));
    scoreboard.post(leader, "open");
    scoreboard.watch();
    checkWatch(scoreboard);
    say(
        "%s puts sale = open, and %s starts to watch that key"
            .formatted(leader, scoreboard.watcher()));
    return scoreboard;
  }

  private void closeTheSale(Scoreboard scoreboard) {
    LocalNode poster = other(scoreboard.watcher());
    scoreboard.post(poster, CUSTOMERS + " sold");
    scoreboard.post(poster, "closed");
    checkWatch(scoreboard);
    say(
        "%s puts the key twice more. The watch on %s has outlived the leader, and was told: %s"
            .formatted(poster, scoreboard.watcher(), String.join(", ", scoreboard.posted())));
  }

  private static void checkWatch(Scoreboard scoreboard) {
    List<String> seen = scoreboard.seen();
    check(
        seen.equals(scoreboard.posted()),
        "the watch was told %s, not %s".formatted(seen, scoreboard.posted()));
  }

  private LocalNode other(LocalNode node) {
    return cluster.running().stream()
        .filter(running -> !running.equals(node))
        .findFirst()
        .orElseThrow();
  }

  private String awaitHandOver(Doorman.Post first, long killedAt) {
    Doorman.Post next = Doorman.find(cluster.running().get(0));
    check(next.token() > first.token(), "the singleton went from %s to %s".formatted(first, next));
    return String.format(
        Locale.ROOT,
        "  The singleton answers from %s with token %d, %.1f s after the kill",
        next.node(),
        next.token(),
        (System.nanoTime() - killedAt) / 1e9);
  }

  private void bringBack(LocalNode node) {
    say("Restarting %s".formatted(node));
    cluster.start(node);
    LocalCluster.await(node + " to learn the decisions", () -> recordOf(node).equals(decided));
    checkSeats(node);
    say(
        "  %s has caught up: %s, and %d reservations"
            .formatted(node, show(recordOf(node)), CUSTOMERS));
  }

  private void killAndRestartAll() {
    String pids = cluster.nodes().stream().map(n -> Long.toString(n.pid())).collect(joining(" "));
    cluster.nodes().forEach(LocalNode::kill);
    say("kill -9 %s: all three die. Restarting them".formatted(pids));
    cluster.start(cluster.nodes());
    for (LocalNode node : cluster.nodes()) {
      var record = recordOf(node);
      check(record.equals(decided), "%s recovered %s, not %s".formatted(node, record, decided));
      say("  %s reads from its disk: %s".formatted(node, show(record)));
    }
    cluster.awaitReady();
    cluster.nodes().forEach(this::checkSeats);
    say("  All %d reservations are still there".formatted(CUSTOMERS));
  }

  private void checkSeats(LocalNode node) {
    List<String> promised = sale.promised();
    List<String> seated = node.call(system -> new BoxOffice(system).customers()).join();
    check(
        promised.size() == CUSTOMERS,
        "only %d different seats were sold".formatted(promised.size()));
    check(
        seated.equals(promised),
        "%s seats %s, but %s were promised".formatted(node, seated, promised));
  }

  /** What the node itself has stored. It asks no other node. */
  private Map<String, String> recordOf(LocalNode node) {
    var record = new TreeMap<String, String>();
    for (String name : decided.keySet()) {
      List<String> stored =
          node.call(system -> Synod.get(system).decision(key(name)).thenApply(Demo::asList)).join();
      stored.forEach(value -> record.put(name, value));
    }
    return record;
  }

  /** An Optional cannot be serialized. */
  private static List<String> asList(Optional<String> value) {
    return value.stream().toList();
  }

  private static DecisionKey<String> key(String name) {
    return DecisionKey.create(String.class, name);
  }

  private static String describe(List<LocalNode> nodes) {
    return nodes.stream().map(node -> node + " on " + node.address()).collect(joining(", "));
  }

  private static String names(List<LocalNode> nodes) {
    return nodes.stream().map(LocalNode::id).collect(joining(", "));
  }

  private static String show(Map<String, String> record) {
    return record.entrySet().stream()
        .map(entry -> entry.getKey() + " = " + entry.getValue())
        .collect(joining(", "));
  }

  private void say(String line) {
    timeline.accept(line);
  }

  private static void check(boolean claim, String otherwise) {
    if (!claim) {
      throw new IllegalStateException("A claim failed: " + otherwise);
    }
  }
}
