package dev.synod.app;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Shows that the check on real processes can fail. */
class LedgerHistoryTest {
  private final LedgerHistory history = new LedgerHistory();
  private final int first = history.invoke();

  @Test
  void acceptsOverlappingCallsInAnyOrderAndUnansweredOnesEitherWay() {
    int second = history.invoke();
    int landed = history.invoke();
    int read = history.invoke();
    history.invoke();
    history.appended(first, 2);
    history.counted(read, 0);
    history.appended(second, 1);

    assertThatCode(() -> history.check(List.of(second, first, landed))).doesNotThrowAnyException();
  }

  @Test
  void rejectsALostWrite() {
    history.appended(first, 1);
    assertRejected("position of the acknowledged token");
  }

  @Test
  void rejectsADoubleApply() {
    history.appended(first, 1);
    assertRejected("repeated", first, first);
  }

  @Test
  void rejectsAStaleRead() {
    history.appended(first, 1);
    history.counted(history.invoke(), 0);
    assertRejected("count of 0 began after append at 1", first);
  }

  @Test
  void rejectsAReadThatGoesBack() {
    history.counted(history.invoke(), 1);
    history.counted(history.invoke(), 0);
    assertRejected("count of 0 began after count of 1", first);
  }

  @Test
  void rejectsAReadOfTheFuture() {
    history.counted(first, 1);
    assertRejected("began after count of 1", history.invoke());
  }

  @Test
  void rejectsARefusedWriteThatLanded() {
    history.notApplied(first);
    assertRejected("refused", first);
  }

  private void assertRejected(String reason, Integer... ledger) {
    assertThatThrownBy(() -> history.check(List.of(ledger))).hasMessageContaining(reason);
  }
}
