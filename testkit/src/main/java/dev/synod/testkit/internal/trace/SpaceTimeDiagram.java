package dev.synod.testkit.internal.trace;

import dev.synod.testkit.internal.trace.Trace.Event;
import dev.synod.testkit.internal.trace.Trace.Kind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * A trace as one HTML page. Time runs down, one row for each event, so that labels never overlap
 * however close in time the events are.
 */
final class SpaceTimeDiagram {
  private static final int MAX_EVENTS = 20_000;
  private static final int MAX_LABEL = 34;
  private static final int ROW = 16;
  private static final int LANE = 250;
  private static final int MARGIN = 110;

  private static final String PAGE =
      """
      <!DOCTYPE html>
      <html lang="en"><head><meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>%1$s</title>
      <style>
      body { margin: 16px; font: 14px system-ui, sans-serif; color: #1f2328; background: #fff }
      h1 { font-size: 20px }
      svg { display: block; font-size: 12px }
      #processes { position: sticky; top: 0; background: #fff; font-size: 15px; font-weight: 600 }
      text { fill: currentColor; paint-order: stroke; stroke: #fff; stroke-width: 3px }
      use { fill: currentColor }
      .time { color: #59636e; text-anchor: end; font-variant-numeric: tabular-nums }
      .life { stroke: #59636e; stroke-width: 2px }
      .down { stroke: #fff; stroke-width: 4px; stroke-dasharray: 6 2 }
      .arrow { stroke: #7d9fcb; marker-end: url(#head) }
      .arrow:hover { stroke: #0550ae; stroke-width: 3px }
      .lost { stroke: #e5a3a3; stroke-dasharray: 4 3; marker-end: none }
      .sent, .delivered { color: #0550ae }
      .dropped, .crash { color: #cf222e }
      .write, .pause, .resume { color: #9a6700 }
      .epoch { color: #8250df }
      .start, .decision { color: #1a7f37 }
      .note { color: #59636e }
      .crash, .start, .epoch, .decision { font-weight: 700 }
      </style></head><body>
      <h1>%1$s</h1>
      <p>%2$s Time runs down, in milliseconds and not to scale. Point at an event for its details.</p>
      <p><span class="sent">&rarr; message</span> &ensp; <span class="dropped">&times; lost</span>
      &ensp; <span class="write">&#9632; write</span> &ensp; <span class="epoch">&#9670; epoch</span>
      &ensp; <span class="decision">&#9679; decision</span> &ensp;
      <span class="crash">&#10006; crash</span> &ensp; <span class="start">&#9660; start</span></p>
      <svg id="processes" width="%3$s" height="24">%5$s</svg>
      <svg width="%3$s" height="%4$s"><defs>
      <marker id="head" markerUnits="userSpaceOnUse" markerWidth="11" markerHeight="8" refX="11"
       refY="4" orient="auto"><path d="M0 0L9 4L0 8z" fill="#0550ae"/></marker>
      <circle id="dot" r="2.5"/><circle id="disc" r="6"/>
      <path id="square" d="M-4 -4h8v8h-8z"/><path id="diamond" d="M0 -7L7 0L0 7L-7 0z"/>
      <path id="triangle" d="M-6 -5h12L0 6z"/><path id="bars" d="M-5 -5h3v10h-3zM2 -5h3v10h-3z"/>
      <path id="cross" d="M-4 -4L4 4M-4 4L4 -4" stroke="currentColor" stroke-width="1.5"/>
      <path id="wreck" d="M-6 -6L6 6M-6 6L6 -6" stroke="currentColor" stroke-width="3.5"/>
      </defs>
      %6$s%7$s</svg></body></html>
      """;

  private final int total;
  private final List<Event> events;
  private final List<String> processes;

  SpaceTimeDiagram(List<Event> all) {
    total = all.size();
    // A failure is at the end of its trace.
    events = all.subList(Math.max(0, total - MAX_EVENTS), total);
    processes = events.stream().map(Event::process).distinct().sorted().toList();
  }

  String toHtml(String title) {
    String extent =
        events.size() < total
            ? "The last " + events.size() + " of " + total + " events."
            : total + " events.";
    return PAGE.formatted(
        escape(title),
        extent,
        MARGIN + LANE * processes.size(),
        y(events.size()),
        headings(),
        lifelines(),
        arrowsAndMarks());
  }

  private String headings() {
    var svg = new StringBuilder();
    processes.forEach(process -> svg.append(text(x(process) - 5, 16, "", process)));
    return svg.toString();
  }

  private String lifelines() {
    var svg = new StringBuilder();
    int end = y(events.size());
    for (String process : processes) {
      int x = x(process);
      svg.append(line(x, 0, x, end, "life", process));
      int downSince = -1;
      for (int row = 0; row < events.size(); row++) {
        Event event = events.get(row);
        if (event.process().equals(process) && event.kind() == Kind.CRASH) {
          downSince = y(row);
        } else if (event.process().equals(process) && event.kind() == Kind.START && downSince > 0) {
          svg.append(line(x, downSince, x, y(row), "down", "down"));
          downSince = -1;
        }
      }
      if (downSince > 0) {
        svg.append(line(x, downSince, x, end, "down", "down"));
      }
    }
    return svg.toString();
  }

  private String arrowsAndMarks() {
    var arrows = new StringBuilder();
    var marks = new StringBuilder();
    Map<Long, Integer> sendings = new HashMap<>();
    Set<String> timesShown = new HashSet<>();
    for (int row = 0; row < events.size(); row++) {
      Event event = events.get(row);
      Integer sending = sendings.get(event.message());
      if (sending != null) {
        arrows.append(
            line(
                x(events.get(sending).process()),
                y(sending),
                x(event.process()),
                y(row),
                event.kind() == Kind.DROPPED ? "arrow lost" : "arrow",
                event.line()));
      } else if (event.kind() == Kind.SENT && event.message() != Trace.NO_MESSAGE) {
        sendings.put(event.message(), row);
      }
      if (timesShown.add(event.milliseconds())) {
        marks.append(text(MARGIN - 30, y(row) + 4, "time", event.milliseconds()));
      }
      marks.append(mark(event, x(event.process()), y(row)));
    }
    return arrows.append(marks).toString();
  }

  private static String mark(Event event, int x, int y) {
    String label =
        event.message() == Trace.NO_MESSAGE ? event.name() + " " + event.text() : event.name();
    return "<g class=\"%s\"><title>%s</title><use href=\"#%s\" x=\"%s\" y=\"%s\"/>%s</g>\n"
        .formatted(
            event.kind().name().toLowerCase(Locale.ROOT),
            escape(event.line().strip()),
            shape(event.kind()),
            x,
            y,
            text(x + 11, y + 4, "", label));
  }

  private static String shape(Kind kind) {
    return switch (kind) {
      case SENT, DELIVERED, NOTE -> "dot";
      case DROPPED -> "cross";
      case WRITE -> "square";
      case START, RESUME -> "triangle";
      case CRASH -> "wreck";
      case PAUSE -> "bars";
      case EPOCH -> "diamond";
      case DECISION -> "disc";
    };
  }

  private static String line(int x1, int y1, int x2, int y2, String style, String hint) {
    return "<path class=\"%s\" d=\"M%s %sL%s %s\"><title>%s</title></path>\n"
        .formatted(style, x1, y1, x2, y2, escape(hint.strip()));
  }

  private static String text(int x, int y, String style, String content) {
    String shown =
        content.codePointCount(0, content.length()) <= MAX_LABEL
            ? content
            : content.substring(0, content.offsetByCodePoints(0, MAX_LABEL - 1)) + "…";
    return "<text class=\"%s\" x=\"%s\" y=\"%s\">%s</text>".formatted(style, x, y, escape(shown));
  }

  private int x(String process) {
    return MARGIN + LANE * processes.indexOf(process);
  }

  private static int y(int row) {
    return ROW * (row + 1);
  }

  /** Enough for an element's content. No text from a trace goes into an attribute. */
  private static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }
}
