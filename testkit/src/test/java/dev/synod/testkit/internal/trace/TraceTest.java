package dev.synod.testkit.internal.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.testkit.internal.trace.Trace.Kind;
import org.junit.jupiter.api.Test;

class TraceTest {
  private final Trace trace = new Trace(() -> 1_500_000, true);

  @Test
  void theDigestSeesEveryPartOfAnEventButItsText() {
    long digest = digest(1, Kind.EPOCH, "a", "epoch 1");
    assertThat(digest(1, Kind.EPOCH, "a", "epoch 1")).isEqualTo(digest);
    assertThat(digest)
        .isNotIn(
            digest(2, Kind.EPOCH, "a", "epoch 1"),
            digest(1, Kind.NOTE, "a", "epoch 1"),
            digest(1, Kind.EPOCH, "b", "epoch 1"),
            digest(1, Kind.EPOCH, "a", "epoch 2"));
  }

  @Test
  void anEventIsOneLineOfText() {
    trace.record(Kind.DECISION, "a", "slot 1", () -> "two\nlines");
    assertThat(trace.toText()).isEqualTo("       1.500 ms  a        decision  slot 1 two lines\n");
  }

  @Test
  void theDiagramHasAnArrowForEachFateOfAMessage() {
    trace.record(Kind.SENT, "a", "WRITE", () -> "", 7);
    trace.record(Kind.DELIVERED, "b", "WRITE", () -> "", 7);
    trace.record(Kind.DROPPED, "b", "WRITE", () -> "", 7);
    assertThat(trace.toHtml("run"))
        .containsOnlyOnce("class=\"arrow\"")
        .containsOnlyOnce("class=\"arrow lost\"");
  }

  @Test
  void markupInAnyTextStaysText() {
    String markup = "<script>&%s";
    for (Kind kind : Kind.values()) {
      trace.record(kind, markup, markup, () -> markup, 1);
      trace.record(kind, markup, markup, () -> markup);
    }
    assertThat(trace.toHtml(markup)).doesNotContain("<script").contains("&lt;script&gt;&amp;%s");
  }

  private static long digest(long time, Kind kind, String process, String name) {
    var off = new Trace(() -> time, false);
    off.record(
        kind,
        process,
        name,
        () -> {
          throw new AssertionError("a trace that is off must not compute texts");
        });
    return off.digest();
  }
}
