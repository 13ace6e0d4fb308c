package dev.synod.app.local;

import com.typesafe.config.ConfigFactory;
import java.io.File;
import java.io.IOException;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** The JVM of a {@link LocalNode}: a Pekko application that runs its parent's tasks. */
final class NodeMain {
  private NodeMain() {}

  /** Takes the configuration file. */
  public static void main(String[] args) throws IOException {
    TaskServer.serve(() -> start(new File(args[0])));
  }

  private static ActorSystem<Void> start(File configuration) {
    var config = ConfigFactory.load(ConfigFactory.parseFile(configuration));
    return ActorSystem.create(Behaviors.empty(), LocalCluster.SYSTEM_NAME, config);
  }
}
