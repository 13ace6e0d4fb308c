package dev.synod.cluster.internal.link;

import dev.synod.cluster.internal.config.LinkSettings;
import java.util.Optional;
import java.util.concurrent.Executor;

/**
 * What all of a node's connections share.
 *
 * @param address this node's Artery address, by which peers know it
 * @param control admits, times and chooses connections, and carries {@link Traffic#CONTROL}
 * @param protocol carries the rest
 * @param blocking for name look-ups, files and the arithmetic of TLS
 */
record LinkContext(
    String address,
    LinkSettings settings,
    SocketLoop control,
    SocketLoop protocol,
    Executor blocking,
    Optional<Tls> tls,
    Backlog.Budget budget) {

  SocketLoop loopFor(Traffic traffic) {
    return traffic == Traffic.CONTROL ? control : protocol;
  }
}
