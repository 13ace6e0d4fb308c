package dev.synod.app.example;

import com.typesafe.config.ConfigFactory;
import dev.synod.app.example.Library.Document;
import dev.synod.testkit.Simulator;
import org.junit.jupiter.api.Test;

class LibraryTest {
  @Test
  void survivesCrashesAndPartitions() {
    Simulator.of(Library::new, random -> new Document("t" + random.nextInt(50), "text"))
        .withConfig(ConfigFactory.parseResources("seats.conf"))
        .check(1);
  }
}
