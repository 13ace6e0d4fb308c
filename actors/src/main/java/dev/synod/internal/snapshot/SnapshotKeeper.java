package dev.synod.internal.snapshot;

import dev.synod.internal.Encoded;
import dev.synod.internal.MissingDataException;
import dev.synod.internal.storage.ClassicStoreActor;
import dev.synod.internal.storage.HistoryCleaner;
import dev.synod.internal.storage.Store;
import dev.synod.paxos.Configuration;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.pekko.actor.AbstractActor.Receive;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Props;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.SaveSnapshotFailure;
import org.apache.pekko.persistence.SaveSnapshotSuccess;
import org.apache.pekko.persistence.SnapshotOffer;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Keeps a group's newest machine snapshot in the snapshot store, says when it is durable, and
 * serves its parts. It is a classic actor because a typed one can snapshot only what its events add
 * up to.
 *
 * <p>A set of parts is recorded in the journal before its first part is saved, and the header is
 * saved after its last. So a crash leaves the old snapshot whole, and no part that is not known of.
 */
public abstract class SnapshotKeeper extends ClassicStoreActor {
  /** Gives each header a sequence number of its own. */
  public record Taken(long slot) implements Encoded {}

  /** Its sequence number names a new set of parts. */
  public record PartsBegun() implements Encoded {}

  /** A stored header, with every set of parts that may have existed then. Format 1 has no sets. */
  public record Kept(Snapshot snapshot, List<Long> sets) implements Encoded {}

  /** A {@link Snapshot} that is sent here holds its bytes. A {@link SnapshotWriter} sends parts. */
  public sealed interface Input permits Snapshot, Append, Commit, Abandon, Read, Retain, Pin {}

  record Append(DraftId draft, ByteString part, Runnable stored) implements Input {}

  /** The snapshot takes the place of one up to slot {@code over}, and gives way to a later one. */
  record Commit(DraftId draft, Snapshot header, long over) implements Input {}

  record Abandon(DraftId draft) implements Input {}

  /**
   * Asks for bytes of a snapshot that is in parts. One of the two answers is given.
   *
   * @param found is given the bytes from the offset to the end of their part
   * @param gone is given the snapshot that has taken its place
   */
  public record Read(
      Snapshot snapshot, long offset, Consumer<ByteString> found, Consumer<Snapshot> gone)
      implements Input {}

  /** Until the next such message, these outlive a newer snapshot: peers are fetching them. */
  record Retain(List<Snapshot> snapshots) implements Input {}

  /** The snapshot outlives a newer one, until that holder pins none: a backup is reading it. */
  public record Pin(long holder, Optional<Snapshot> snapshot) implements Input {}

  /**
   * Whom the keeper reports to.
   *
   * @param stored is told the newest durable snapshot, on recovery and after each one sent here
   * @param failed is told that the keeper has stopped, so that the group must restart
   */
  public record Listener(Consumer<Snapshot> stored, Consumer<Throwable> failed) {}

  /** Equal only to itself. */
  static final class DraftId {}

  /** A snapshot whose parts are being saved, one at a time, so that other groups get their turn. */
  private static final class Draft {
    final long set;
    final int partBytes;
    final Queue<Append> unsaved = new ArrayDeque<>();
    long savedBytes;
    @Nullable Input ending;

    Draft(long set, int partBytes) {
      this.set = set;
      this.partBytes = partBytes;
    }
  }

  private record Candidate(Snapshot snapshot, long over) {}

  /** Brings the outcome of a {@link PartAccess} to this actor. */
  private record Accessed(Runnable next) {}

  private final Listener listener;
  private final Map<DraftId, Draft> drafts = new LinkedHashMap<>();
  private final Set<Long> sets = new TreeSet<>();
  private final Set<Long> deleting = new TreeSet<>();

  /** A header that the last keeper gave the store may yet land, and would need its parts. */
  private final Set<Long> inDoubt = new TreeSet<>();

  private final Map<Long, Snapshot> pinned = new LinkedHashMap<>();
  private List<Snapshot> retained = List.of();
  private Snapshot stored;
  private @Nullable Snapshot saving;
  private @Nullable Candidate next;

  public static Props props(Store store, Configuration first, Listener listener) {
    return Props.create(
            SnapshotKeeper.class,
            () ->
                new SnapshotKeeper(first, listener) {
                  @Override
                  protected Store store() {
                    return store;
                  }
                })
        .withDispatcher(store.dispatcher());
  }

  private SnapshotKeeper(Configuration first, Listener listener) {
    this.listener = listener;
    stored = Snapshot.initial(first);
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(SnapshotOffer.class, this::uponOffer)
        .match(PartsBegun.class, begun -> sets.add(lastSequenceNr()))
        .match(Taken.class, taken -> inDoubt.addAll(sets))
        .match(RecoveryCompleted.class, done -> uponRecovery())
        .build();
  }

  private void uponOffer(SnapshotOffer offer) {
    if (offer.snapshot() instanceof Kept kept) {
      Snapshot found = kept.snapshot();
      stored = found.seed() ? found.withConfiguration(stored.configuration()) : found;
      sets.addAll(kept.sets());
    } else {
      stored = (Snapshot) offer.snapshot();
    }
  }

  private void uponRecovery() {
    listener.stored().accept(stored);
    deleteUnusedSets();
    // Format 1 kept any state in the header, where it would stay in memory.
    if (stored.image().bytes().size() > SnapshotWriter.MAX_PART_BYTES) {
      var writer =
          new SnapshotWriter(Adapter.toTyped(getSelf()), SnapshotWriter.MAX_PART_BYTES, () -> {});
      writer.write(stored.image().bytes());
      writer.commitOver(stored.slot(), stored);
    }
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(Snapshot.class, whole -> keep(new Candidate(whole, whole.slot() - 1)))
        .match(Append.class, this::uponAppend)
        .match(Commit.class, this::uponCommit)
        .match(Abandon.class, abandon -> end(abandon.draft(), abandon))
        .match(Read.class, this::uponRead)
        .match(Pin.class, this::uponPin)
        .match(Retain.class, this::uponRetain)
        .match(Accessed.class, accessed -> accessed.next().run())
        .match(SaveSnapshotSuccess.class, this::uponSaved)
        .match(SaveSnapshotFailure.class, failure -> listener.failed().accept(failure.cause()))
        .build();
  }

  private void uponAppend(Append append) {
    Draft draft = drafts.get(append.draft());
    if (draft == null) {
      persist(
          new PartsBegun(),
          begun -> {
            sets.add(lastSequenceNr());
            drafts.put(append.draft(), new Draft(lastSequenceNr(), append.part().size()));
            uponAppend(append);
          });
    } else {
      draft.unsaved.add(append);
      if (draft.unsaved.size() == 1) {
        advance(append.draft(), draft);
      }
    }
  }

  private void uponCommit(Commit commit) {
    if (drafts.containsKey(commit.draft())) {
      end(commit.draft(), commit);
    } else {
      keep(new Candidate(commit.header(), commit.over()));
    }
  }

  private void end(DraftId id, Input ending) {
    Draft draft = Objects.requireNonNull(drafts.get(id));
    draft.ending = ending;
    if (draft.unsaved.isEmpty()) {
      advance(id, draft);
    }
  }

  private void advance(DraftId id, Draft draft) {
    Append append = draft.unsaved.peek();
    if (append != null) {
      var save = new PartAccess.Save(draft.savedBytes / draft.partBytes, append.part());
      access(draft.set, save, none -> uponPartSaved(id, draft), listener.failed());
    } else if (draft.ending != null) {
      drafts.remove(id);
      if (draft.ending instanceof Commit commit) {
        var parts = new Snapshot.Parts(draft.set, draft.partBytes, draft.savedBytes);
        keep(new Candidate(commit.header().withParts(parts), commit.over()));
      }
      deleteUnusedSets();
    }
  }

  private void uponPartSaved(DraftId id, Draft draft) {
    Append append = draft.unsaved.remove();
    draft.savedBytes += append.part().size();
    append.stored().run();
    advance(id, draft);
  }

  private void keep(Candidate candidate) {
    Snapshot snapshot = candidate.snapshot();
    if (saving != null) {
      next = next != null && next.snapshot().slot() > candidate.over() ? next : candidate;
    } else if (stored.slot() > candidate.over()) {
      listener.stored().accept(stored);
    } else {
      saving = snapshot;
      persist(new Taken(snapshot.slot()), taken -> saveHeader(snapshot));
    }
  }

  private void saveHeader(Snapshot header) {
    saveSnapshot(new Kept(header, List.copyOf(sets)));
  }

  private void uponSaved(SaveSnapshotSuccess success) {
    stored = Objects.requireNonNull(saving);
    saving = null;
    inDoubt.clear();
    listener.stored().accept(stored);
    long sequenceNr = success.metadata().sequenceNr();
    getContext()
        .actorOf(HistoryCleaner.props(store(), sequenceNr), HistoryCleaner.name(sequenceNr));
    Candidate waiting = next;
    next = null;
    if (waiting != null) {
      keep(waiting);
    }
    deleteUnusedSets();
  }

  private void uponRead(Read read) {
    Snapshot.Parts parts = read.snapshot().parts().orElseThrow();
    long index = read.offset() / parts.partBytes();
    Consumer<Throwable> failed =
        cause -> {
          if (isInUse(parts.set())) {
            listener.failed().accept(cause);
          } else {
            read.gone().accept(stored);
          }
        };
    Consumer<ByteString> loaded =
        part -> {
          if (part.isEmpty()) {
            failed.accept(
                new MissingDataException(
                    "Part %d of the machine snapshot of slot %d is missing"
                        .formatted(index, read.snapshot().slot())));
          } else {
            read.found().accept(part.drop((int) (read.offset() % parts.partBytes())));
          }
        };
    access(parts.set(), new PartAccess.Load(index), loaded, failed);
  }

  private void uponPin(Pin pin) {
    pinned.compute(pin.holder(), (holder, before) -> pin.snapshot().orElse(null));
    deleteUnusedSets();
  }

  private void uponRetain(Retain retain) {
    retained = retain.snapshots();
    deleteUnusedSets();
  }

  private boolean isInUse(long set) {
    Stream<Snapshot> own =
        Stream.of(stored, saving, next == null ? null : next.snapshot()).filter(Objects::nonNull);
    // A set may have been retained too late.
    boolean exists = sets.contains(set) && !deleting.contains(set);
    return inDoubt.contains(set)
        || drafts.values().stream().anyMatch(draft -> draft.set == set)
        || Stream.concat(
                own,
                exists
                    ? Stream.concat(retained.stream(), pinned.values().stream())
                    : Stream.empty())
            .map(Snapshot::parts)
            .flatMap(Optional::stream)
            .anyMatch(parts -> parts.set() == set);
  }

  private void deleteUnusedSets() {
    for (long set : sets) {
      if (!isInUse(set) && deleting.add(set)) {
        Consumer<ByteString> forget =
            none -> {
              sets.remove(set);
              deleting.remove(set);
            };
        access(set, new PartAccess.DeleteAll(), forget, triedAgainLater -> deleting.remove(set));
      }
    }
  }

  private void access(
      long set, PartAccess.Request request, Consumer<ByteString> done, Consumer<Throwable> failed) {
    ActorRef self = getSelf();
    getContext()
        .actorOf(
            PartAccess.props(
                store(),
                set,
                request,
                bytes -> self.tell(new Accessed(() -> done.accept(bytes)), self),
                cause -> self.tell(new Accessed(() -> failed.accept(cause)), self)));
  }

  @Override
  public void onRecoveryFailure(Throwable cause, Option<Object> event) {
    listener.failed().accept(cause);
  }

  @Override
  public void onPersistFailure(Throwable cause, Object event, long sequenceNr) {
    listener.failed().accept(cause);
  }

  @Override
  public void onPersistRejected(Throwable cause, Object event, long sequenceNr) {
    listener.failed().accept(cause);
  }
}
