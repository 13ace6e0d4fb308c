package dev.synod.internal.protocol;

import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import org.apache.pekko.util.ByteString;

/** What the two ends of a {@link Network} tell each other. No node sees it. */
public sealed interface LinkMessage extends Message {
  @Override
  default ProcessId sender() {
    return ProcessId.NOBODY;
  }

  /** Where the sender takes connections, and the secret that admits to them until it stops. */
  record Offer(int port, ByteString secret) implements LinkMessage {
    @Override
    public String toString() {
      return "Offer[port=" + port + "]";
    }
  }

  /** Asks to be echoed. It follows the first {@code sent} bytes of a window through Artery. */
  record AskEcho(int window, long sent) implements LinkMessage {}

  /** Shows that what went before an {@link AskEcho} waits no longer. */
  record Echo(int window, long sent) implements LinkMessage {}
}
