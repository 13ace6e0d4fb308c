package dev.synod.internal.builtin.keyvalue;

import dev.synod.machine.AtOffset;
import dev.synod.machine.Emitted;
import dev.synod.machine.EventsExpiredException;
import dev.synod.machine.MachineRef;
import dev.synod.machine.OutcomeUnknownException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.NotUsed;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.javadsl.Source;

/**
 * The stream of one prefix of a store. Its revisions only grow, in the present values too, so a
 * reader may resume after any element and miss nothing.
 */
public record Watch(
    String machine, MachineRef<StoreCommand, StoreReply> store, String prefix, int pageBytes) {
  /** As a reader of events does, a watch waits out an election or a lost majority. */
  private static final Duration PATIENCE = Duration.ofDays(365);

  /** {@code consistent} marks the last of the present values, or of one command's changes. */
  public record Seen(String key, Optional<StoredValue> value, long revision, boolean consistent) {}

  /** Items or changes in their order, and whether a consistent point follows them. */
  private record Step(List<Seen> seen, boolean ends) {}

  public Source<Seen, NotUsed> fromPresent() {
    var firstPage = new StoreCommand.ReadKeys(prefix, "", Integer.MAX_VALUE, pageBytes);
    return marked(
        Source.lazyCompletionStage(() -> store.queryAtOffset(firstPage, PATIENCE))
            .flatMapConcat(this::goOnFrom));
  }

  /**
   * The reader may have stopped amid the present values. The rest of those then come as changes,
   * and its copy is whole only at the revision where it began. That is no later than the last.
   */
  public Source<Seen, NotUsed> after(long revision) {
    if (revision < 0) {
      throw new IllegalArgumentException("A revision is 0 or more, not " + revision);
    }
    return marked(
        Source.lazyCompletionStage(() -> store.lastOffset(PATIENCE))
            .flatMapConcat(
                last -> {
                  if (revision > last) {
                    throw new IllegalArgumentException(
                        "\"%s\" has not come to revision %d. It is at %d."
                            .formatted(machine, revision, last));
                  }
                  return changesAfter(revision, last);
                }));
  }

  private Source<Step, NotUsed> goOnFrom(AtOffset<StoreReply> first) {
    var page = (StoreReply.Page) first.reply();
    if (!page.more()) {
      List<Item> all =
          page.items().stream().sorted(Comparator.comparingLong(Item::revision)).toList();
      return Source.single(present(all, true)).concat(changesAfter(first.offset()));
    }
    return hold().flatMapConcat(held -> pagesAt(held).concat(changesAfter(held)));
  }

  /** A second hold does no harm, so one of unknown outcome is repeated. */
  private Source<Long, NotUsed> hold() {
    Source<Long, NotUsed> once =
        Source.lazyCompletionStage(() -> store.ask(new StoreCommand.Hold(), PATIENCE))
            .map(reply -> ((StoreReply.Held) reply).revision());
    return once.recoverWithRetries(10, OutcomeUnknownException.class, () -> once);
  }

  private Source<Step, NotUsed> pagesAt(long held) {
    return Source.unfoldAsync(0L, after -> pageAfter(after, held));
  }

  private CompletionStage<Optional<Pair<Long, Step>>> pageAfter(long after, long held) {
    if (after == held) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    return Replies.map(
        store.query(new StoreCommand.ReadHeld(prefix, held, after, pageBytes), PATIENCE),
        reply -> {
          if (reply instanceof StoreReply.Forgotten forgotten) {
            throw new EventsExpiredException(machine, held, forgotten.before());
          }
          var page = (StoreReply.HeldPage) reply;
          return Optional.of(
              Pair.create(page.through(), present(page.items(), page.through() == held)));
        });
  }

  private static Step present(List<Item> items, boolean last) {
    return new Step(
        items.stream()
            .map(item -> new Seen(item.key(), Optional.of(item.value()), item.revision(), false))
            .toList(),
        last);
  }

  private Source<Step, NotUsed> changesAfter(long revision) {
    return changesAfter(revision, revision);
  }

  private Source<Step, NotUsed> changesAfter(long revision, long wholeFrom) {
    return store.events(Changed.class, revision).map(emitted -> step(emitted, wholeFrom));
  }

  private Step step(Emitted<Changed> emitted, long wholeFrom) {
    Changed changed = emitted.event();
    return new Step(
        changed.key().startsWith(prefix)
            ? List.of(new Seen(changed.key(), changed.value(), emitted.offset(), false))
            : List.of(),
        changed.last() && emitted.offset() >= wholeFrom);
  }

  /** Keeps one element back until it is known whether it is the last before a consistent point. */
  private static Source<Seen, NotUsed> marked(Source<Step, NotUsed> steps) {
    return steps
        .statefulMap(Optional::<Seen>empty, Watch::mark, kept -> Optional.empty())
        .mapConcat(ready -> ready);
  }

  private static Pair<Optional<Seen>, List<Seen>> mark(Optional<Seen> kept, Step step) {
    var ready = new ArrayList<Seen>(step.seen().size() + 1);
    kept.ifPresent(ready::add);
    ready.addAll(step.seen());
    if (ready.isEmpty()) {
      return Pair.create(Optional.empty(), ready);
    }
    Seen last = ready.remove(ready.size() - 1);
    if (!step.ends()) {
      return Pair.create(Optional.of(last), ready);
    }
    ready.add(new Seen(last.key(), last.value(), last.revision(), true));
    return Pair.create(Optional.empty(), ready);
  }
}
