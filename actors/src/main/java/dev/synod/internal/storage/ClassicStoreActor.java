package dev.synod.internal.storage;

import com.typesafe.config.Config;
import org.apache.pekko.persistence.AbstractPersistentActor;
import org.apache.pekko.persistence.RuntimePluginConfig;

/** A classic persistent actor on a {@link Store}, for what the typed API cannot ask of a plugin. */
public abstract class ClassicStoreActor extends AbstractPersistentActor
    implements RuntimePluginConfig {
  /**
   * Pekko's constructor calls this before any field is set, so it must return a captured variable.
   */
  protected abstract Store store();

  @Override
  public final String persistenceId() {
    return store().persistenceId();
  }

  @Override
  public final String journalPluginId() {
    return store().plugins().journal();
  }

  @Override
  public final String snapshotPluginId() {
    return store().plugins().snapshotStore();
  }

  @Override
  public final Config journalPluginConfig() {
    return store().plugins().config();
  }

  @Override
  public final Config snapshotPluginConfig() {
    return store().plugins().config();
  }
}
