package dev.synod.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.testkit.internal.runtime.Deliveries;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;

class CostOfACommandTest {
  private static final int COMMANDS = 101;
  private static final int MOST_DELIVERIES = 21;

  /** The median leaves out the commands that a heartbeat or a snapshot happens to fall into. */
  @Test
  void oneCommandAfterAnotherTakesFewDeliveriesOnTheLeaderOfThree() throws Exception {
    var story = Story.of(3);
    var deliveries = new Deliveries(story.running("a").home);
    var costs = new ArrayList<List<String>>();
    for (int command = 0; command < COMMANDS; command++) {
      story.write("a", "=");
      costs.add(deliveries.drain());
    }

    costs.sort(Comparator.comparingInt(List::size));
    assertThat(costs.get(COMMANDS / 2))
        .contains("epoch-consensus: Write", "replica: Deliver")
        .hasSizeLessThanOrEqualTo(MOST_DELIVERIES);
  }
}
