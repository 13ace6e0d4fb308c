package dev.synod.app.demo;

import dev.synod.app.local.LocalCluster;
import dev.synod.app.local.LocalNode;
import dev.synod.cluster.KeyValue;
import dev.synod.cluster.Synod;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.pekko.actor.typed.ActorSystem;

/** The state of the sale, as a key that any node may put, and one node watches. */
final class Scoreboard {
  private static final String KEY = "sale";

  /** Filled in the watcher's JVM. */
  private static final List<String> SEEN = new CopyOnWriteArrayList<>();

  private final LocalNode watcher;
  private final List<String> posted = new ArrayList<>();

  Scoreboard(LocalNode watcher) {
    this.watcher = watcher;
  }

  LocalNode watcher() {
    return watcher;
  }

  void watch() {
    watcher.get(
        system -> {
          store(system)
              .watch(KEY)
              .runForeach(change -> SEEN.add(change.value().orElseThrow()), system);
          return true;
        });
  }

  void post(LocalNode node, String news) {
    node.call(system -> store(system).put(KEY, news, LocalCluster.PATIENCE)).join();
    posted.add(news);
  }

  List<String> posted() {
    return posted;
  }

  /** What the watcher has been told, once that ends with the latest post. */
  List<String> seen() {
    String latest = posted.get(posted.size() - 1);
    LocalCluster.await(
        watcher + " to see the latest post", () -> watcher.get(system -> SEEN.contains(latest)));
    return watcher.get(system -> List.copyOf(SEEN));
  }

  private static KeyValue<String> store(ActorSystem<?> system) {
    return Synod.get(system).keyValue("scoreboard", String.class);
  }
}
