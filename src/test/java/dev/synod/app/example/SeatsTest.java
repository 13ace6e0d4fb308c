package dev.synod.app.example;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.ConfigFactory;
import dev.synod.app.example.Seats.Hall;
import dev.synod.app.example.Seats.Reserve;
import dev.synod.app.example.Seats.Reserved;
import dev.synod.app.example.Seats.ShowHall;
import dev.synod.app.example.Seats.SoldOut;
import dev.synod.machine.Applied;
import dev.synod.testkit.Simulator;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class SeatsTest {
  @Test
  void survivesCrashesAndPartitions() {
    Simulator.of(Seats::new, random -> new Reserve("c" + random.nextInt(1000)))
        .withQueries(random -> new ShowHall())
        .withConfig(ConfigFactory.parseResources("seats.conf"))
        .check(3);
  }

  @Test
  void sellsTheLastSeatAndNoMore() {
    var seats = new Seats();
    var almostFull = new Hall(Collections.nCopies(Seats.CAPACITY - 1, "someone"));

    var last = seats.apply(almostFull, new Reserve("ada"));

    assertThat(last.reply()).isEqualTo(new Reserved(Seats.CAPACITY));
    assertThat(seats.apply(last.state(), new Reserve("bob")))
        .isEqualTo(Applied.of(last.state(), new SoldOut()));
  }
}
