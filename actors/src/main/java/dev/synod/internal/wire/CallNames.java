package dev.synod.internal.wire;

import static java.util.Map.entry;

import dev.synod.internal.protocol.Answer;
import dev.synod.internal.protocol.Fetch;
import dev.synod.internal.protocol.Outcome;
import dev.synod.internal.protocol.Payload;
import dev.synod.internal.protocol.Submit;
import dev.synod.internal.replica.MachineImage;
import dev.synod.internal.replica.RequestControl;
import java.util.Map;

/** The part of the {@link Catalog} for calls and their answers. */
final class CallNames {
  static final Catalog.Part ALL =
      new Catalog.Part(
          Map.ofEntries(
              entry("image", MachineImage.class),
              entry("payload", Payload.class),
              entry("fetch", Fetch.class),
              entry("expire-ids", RequestControl.Expire.class),
              entry("ids-full", RequestControl.Full.class)),
          Map.ofEntries(
              entry("submit", Submit.class),
              entry("opened", Answer.Opened.class),
              entry("replies", Answer.Replies.class),
              entry("piece", Answer.Piece.class),
              entry("paused", Answer.Paused.class),
              entry("postponed", Answer.Postponed.class),
              entry("skipped", Answer.Skipped.class),
              entry("expired", Answer.Expired.class),
              entry("declined", Answer.Declined.class),
              entry("r", Outcome.Serialized.class),
              entry("failed", Outcome.Failed.class)));

  private CallNames() {}
}
