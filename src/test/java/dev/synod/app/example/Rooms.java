package dev.synod.app.example;

import dev.synod.cluster.KeyValue;
import dev.synod.cluster.KeyValueTransaction;
import dev.synod.cluster.Synod;
import dev.synod.machine.RequestId;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletionStage;

final class Rooms {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final KeyValue<String> rooms;

  Rooms(Synod synod) {
    rooms = synod.keyValue("rooms", String.class);
  }

  /** Holds a free room for ten minutes, and gives the revision of that hold. */
  CompletionStage<OptionalLong> hold(String room, String guest) {
    return rooms.withTimeToLive(Duration.ofMinutes(10)).putIfAbsent("room/" + room, guest, TIMEOUT);
  }

  /** Makes the hold permanent and records the order, unless the hold has run out. */
  CompletionStage<Boolean> book(String order, String room, String guest, long hold) {
    return rooms
        .transaction()
        .ifRevision("room/" + room, hold)
        .put("room/" + room, guest)
        .put("order/" + order, room)
        .commit(RequestId.of(order), TIMEOUT)
        .thenApply(KeyValueTransaction.Result::applied);
  }
}
