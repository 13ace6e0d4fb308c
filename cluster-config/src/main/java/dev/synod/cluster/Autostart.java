package dev.synod.cluster;

import com.typesafe.config.Config;
import dev.synod.cluster.internal.config.SynodSettings;
import org.apache.pekko.actor.AbstractExtensionId;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.Extension;

/** Starts Synod with the actor system, if the configuration asks for it. Pekko loads it by name. */
final class Autostart extends AbstractExtensionId<Extension> {
  @Override
  public Extension createExtension(ExtendedActorSystem system) {
    Config config = system.settings().config();
    if (SynodSettings.isWanted(config) || SynodDowningProvider.isChosen(config)) {
      Synod.get(system);
    }
    return new Extension() {};
  }
}
