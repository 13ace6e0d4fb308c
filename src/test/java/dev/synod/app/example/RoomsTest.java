package dev.synod.app.example;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.synod.testkit.TestCluster;
import dev.synod.testkit.WithSynod;
import org.junit.jupiter.api.Test;

@WithSynod(voters = 3)
class RoomsTest {
  @Test
  void aHoldOutlivesTheLeader(TestCluster cluster) {
    var rooms = new Rooms(cluster.client());
    long hold = rooms.hold("12", "ada").toCompletableFuture().join().orElseThrow();

    cluster.stop(cluster.leader());

    assertTrue(rooms.hold("12", "bob").toCompletableFuture().join().isEmpty());
    assertTrue(rooms.book("order-1", "12", "ada", hold).toCompletableFuture().join());
  }
}
