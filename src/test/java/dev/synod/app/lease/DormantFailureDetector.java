package dev.synod.app.lease;

import com.typesafe.config.Config;
import dev.synod.app.local.LocalNode;
import java.util.List;
import org.apache.pekko.event.EventStream;
import org.apache.pekko.remote.DeadlineFailureDetector;

/** Suspects nobody until it is woken, so that a JVM that starts slowly is not downed for it. */
public final class DormantFailureDetector extends DeadlineFailureDetector {
  private static volatile boolean awake;

  public DormantFailureDetector(Config config, EventStream events) {
    super(config, events);
  }

  static void setAwake(List<LocalNode> nodes, boolean value) {
    nodes.forEach(node -> node.get(system -> awake = value));
  }

  @Override
  public boolean isAvailable() {
    return !awake || super.isAvailable();
  }
}
