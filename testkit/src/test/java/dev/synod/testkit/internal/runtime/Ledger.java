package dev.synod.testkit.internal.runtime;

import com.typesafe.config.Config;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.RecoveryCompleted;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/** Stores a growing text, and reports it whenever it is known to be durable. */
final class Ledger extends EventSourcedBehavior<String, String, String> {
  private final Incarnation home;
  private final Consumer<String> durable;

  Ledger(Incarnation home, String id, Consumer<String> durable) {
    super(PersistenceId.ofUniqueId(id));
    this.home = home;
    this.durable = durable;
  }

  @Override
  public String emptyState() {
    return "";
  }

  @Override
  public CommandHandler<String, String, String> commandHandler() {
    return (text, entry) -> Effect().persist(entry).thenRun(durable::accept);
  }

  @Override
  public EventHandler<String, String> eventHandler() {
    return String::concat;
  }

  @Override
  public SignalHandler<String> signalHandler() {
    return newSignalHandlerBuilder().onSignal(RecoveryCompleted.instance(), durable).build();
  }

  @Override
  public RetentionCriteria retentionCriteria() {
    return RetentionCriteria.snapshotEvery(10, 1).withDeleteEventsOnSnapshot();
  }

  @Override
  public String journalPluginId() {
    return home.journalPluginId();
  }

  @Override
  public String snapshotPluginId() {
    return home.snapshotPluginId();
  }

  @Override
  public Optional<Config> journalPluginConfig() {
    return Optional.of(home.pluginConfig());
  }

  @Override
  public Optional<Config> snapshotPluginConfig() {
    return Optional.of(home.pluginConfig());
  }
}
