package dev.synod.cluster.internal.link;

import io.netty.channel.Channel;

/**
 * A channel whose other end has passed the {@link Handshake}.
 *
 * @param peer the Artery address of that end
 * @param process tells two processes apart that claim one address
 * @param dialled whether this node opened it
 */
record Admitted(Channel channel, String peer, long process, Traffic traffic, boolean dialled) {}
