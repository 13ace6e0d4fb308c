package dev.synod.cluster.internal.lifecycle;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ElasticPoolTest {
  private final ElasticPool pool =
      new ElasticPool(
          task -> {
            var thread = new Thread(task);
            thread.setUncaughtExceptionHandler((ended, expected) -> {});
            return thread;
          });

  @AfterEach
  void stop() {
    pool.shutdownNow();
  }

  @Test
  void noTaskWaitsForOneThatBlocks() throws Exception {
    for (int round = 0; round < 100; round++) {
      var allRunning = new Phaser(1 + round);
      for (int task = 0; task < round; task++) {
        pool.execute(allRunning::arriveAndAwaitAdvance);
      }
      assertThat(allRunning.awaitAdvanceInterruptibly(allRunning.arrive(), 30, SECONDS)).isOne();
    }
  }

  @Test
  void aTaskThatThrowsStrandsNoOther() throws Exception {
    var ran = new CountDownLatch(500);
    for (int task = 0; task < 500; task++) {
      pool.execute(
          () -> {
            ran.countDown();
            throw new StackOverflowError();
          });
    }
    assertThat(ran.await(30, SECONDS)).isTrue();
  }
}
