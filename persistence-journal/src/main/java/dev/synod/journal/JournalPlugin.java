package dev.synod.journal;

import com.typesafe.config.Config;
import dev.synod.journal.internal.Directories;
import dev.synod.journal.internal.FailStop;
import dev.synod.journal.internal.PluginSettings;
import dev.synod.journal.internal.RequestFailure;
import dev.synod.journal.internal.Values;
import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.DiskSetup;
import dev.synod.journal.internal.disk.Encoder;
import dev.synod.journal.internal.log.Journal;
import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.NoSerializationVerificationNeeded;
import org.apache.pekko.dispatch.Futures;
import org.apache.pekko.japi.pf.ReceiveBuilder;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.Tagged;
import org.apache.pekko.persistence.journal.japi.AsyncWriteJournal;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.PartialFunction;
import scala.concurrent.Future;
import scala.concurrent.Promise;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

/**
 * The plugin {@code synod.journal}. It writes and syncs on its own dispatcher, with one frame and
 * one sync for all the writes that are waiting.
 */
public final class JournalPlugin extends AsyncWriteJournal {
  private enum Commit implements NoSerializationVerificationNeeded {
    NOW
  }

  private final FailStop<Journal> journal;
  private final Values values = new Values(context().system());
  private final List<Consumer<Future<?>>> waiting = new ArrayList<>();
  private boolean commitScheduled;

  /** Called by Pekko, with the plugin's block of the configuration and its path. */
  public JournalPlugin(Config config, String pluginId) {
    var settings = new PluginSettings(context().system(), config, pluginId);
    var salts = DiskSetup.of(context().system()).salts();
    journal =
        new FailStop<>(
            pluginId,
            () -> settings.disk(PluginSettings.JOURNAL_DIRECTORY),
            disk -> Journal.open(disk, settings.limits(), salts),
            settings::roomForJournal);
    Directories.register(context().system(), pluginId, self());
  }

  @Override
  public Future<Iterable<Optional<Exception>>> doAsyncWriteMessages(Iterable<AtomicWrite> writes) {
    return onceCommitted(
        journal.call(
            open -> {
              List<Optional<Exception>> refusals = new ArrayList<>();
              for (AtomicWrite write : writes) {
                journal.admit(write.persistenceId());
                refusals.add(open.append(write.persistenceId(), eventsOf(write)));
              }
              return refusals;
            }));
  }

  @Override
  public Future<@Nullable Void> doAsyncDeleteMessagesTo(String persistenceId, long toSequenceNr) {
    return onceCommitted(journal.run(open -> open.delete(persistenceId, toSequenceNr)));
  }

  @Override
  public Future<Long> doAsyncReadHighestSequenceNr(String persistenceId, long fromSequenceNr) {
    return journal.call(
        open -> {
          journal.admit(persistenceId);
          return open.highestSequenceNr(persistenceId);
        });
  }

  /** Pekko calls this from a future's callback, so the work is sent back into the actor. */
  @Override
  public Future<@Nullable Void> doAsyncReplayMessages(
      String persistenceId, long from, long to, long max, Consumer<PersistentRepr> callback) {
    var replay = new Replay(persistenceId, from, to, max, callback, Futures.promise());
    self().tell(replay, ActorRef.noSender());
    return replay.done.future();
  }

  private record Replay(
      String persistenceId,
      long from,
      long to,
      long max,
      Consumer<PersistentRepr> callback,
      Promise<@Nullable Void> done)
      implements NoSerializationVerificationNeeded {}

  @Override
  public PartialFunction<Object, BoxedUnit> receivePluginInternal() {
    return ReceiveBuilder.create()
        .matchEquals(Commit.NOW, now -> commit())
        .match(Replay.class, this::replay)
        .match(Directories.Task.class, this::perform)
        .build()
        .onMessage();
  }

  private void perform(Directories.Task task) {
    // The task may reopen the journal, and what waits must hear of the one that it was given to.
    if (!waiting.isEmpty()) {
      commit();
    }
    task.runOn(journal);
  }

  private void replay(Replay replay) {
    Journal.Reader reader =
        (sequenceNr, bytes) -> {
          try {
            replay.callback.accept(read(replay.persistenceId, sequenceNr, bytes));
          } catch (Exception ofSerializerOrAdapter) {
            throw new RequestFailure(ofSerializerOrAdapter);
          }
        };
    replay.done.completeWith(
        journal.run(
            open -> open.replay(replay.persistenceId, replay.from, replay.to, replay.max, reader)));
  }

  private <R extends @Nullable Object> Future<R> onceCommitted(Future<R> result) {
    Promise<R> promise = Futures.promise();
    waiting.add(
        commit -> {
          if (commit.value().get().isSuccess()) {
            promise.complete(result.value().get());
          } else {
            promise.failure(commit.value().get().failed().get());
          }
        });
    scheduleCommit();
    return promise.future();
  }

  /**
   * A plain message to self would be taken in this same turn of the mailbox. By way of the
   * dispatcher, the actors that are ready to run go first, and their writes share the sync.
   */
  private void scheduleCommit() {
    if (!commitScheduled) {
      commitScheduled = true;
      ActorRef self = self();
      context().dispatcher().execute(() -> self.tell(Commit.NOW, ActorRef.noSender()));
    }
  }

  private void commit() {
    commitScheduled = false;
    answerWaiting(
        journal.run(
            open -> {
              open.commit();
              if (open.isCompacting()) {
                scheduleCommit();
              }
            }));
  }

  private void answerWaiting(Future<?> commit) {
    waiting.forEach(waiter -> waiter.accept(commit));
    waiting.clear();
  }

  @Override
  public void postStop() {
    answerWaiting(Futures.failed(new IOException("The journal stopped before it could sync")));
    journal.close();
  }

  private List<Journal.Event> eventsOf(AtomicWrite write) {
    List<Journal.Event> events = new ArrayList<>(write.size());
    for (PersistentRepr event : CollectionConverters.asJava(write.payload())) {
      events.add(new Journal.Event(event.sequenceNr(), out -> write(out, event)));
    }
    return events;
  }

  private void write(Encoder out, PersistentRepr event) {
    out.putText(event.writerUuid());
    out.putText(event.manifest());
    // Tags serve only queries, which this journal does not offer.
    values.write(
        out, event.payload() instanceof Tagged tagged ? tagged.payload() : event.payload());
    values.writeOptional(out, event.metadata());
  }

  private PersistentRepr read(String persistenceId, long sequenceNr, ByteBuffer in)
      throws NotSerializableException {
    String writer = Bytes.text(in);
    String manifest = Bytes.text(in);
    var event =
        PersistentRepr.apply(
            values.read(in),
            sequenceNr,
            persistenceId,
            manifest,
            false,
            ActorRef.noSender(),
            writer);
    Option<Object> metadata = values.readOptional(in);
    return metadata.isDefined() ? event.withMetadata(metadata.get()) : event;
  }
}
