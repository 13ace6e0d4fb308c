package dev.synod.internal.wire;

import dev.synod.internal.protocol.LinkMessage;
import java.util.Map;

/** The part of the {@link Catalog} for the link itself. */
final class LinkNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.of(),
          Map.of(
              "link-offer", LinkMessage.Offer.class,
              "ask-echo", LinkMessage.AskEcho.class,
              "echo", LinkMessage.Echo.class));

  private LinkNames() {}
}
