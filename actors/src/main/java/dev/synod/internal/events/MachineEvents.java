package dev.synod.internal.events;

import dev.synod.internal.Tuning;
import dev.synod.internal.protocol.Codec;
import dev.synod.machine.Emitted;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.stream.javadsl.Source;
import org.jspecify.annotations.Nullable;

/**
 * The events of one machine on one node: the way to its {@link Feed}, from any thread. That starts
 * with the first reader, so a machine that nobody watches has none.
 */
public final class MachineEvents {
  final String machine;
  final FeedHost host;
  final Tuning tuning;
  final Codec codec;
  final EventMemory memory;
  private final CompletableFuture<ActorRef<FeedInput>> feed = new CompletableFuture<>();
  private final AtomicBoolean started = new AtomicBoolean();

  /** Whether the feed waits to hear of the next change. */
  private final AtomicBoolean listening = new AtomicBoolean();

  /** Their streams must end even if the feed has stopped. */
  private final Set<EventReader> readers = new LinkedHashSet<>();

  private volatile @Nullable EventBuffer replica;
  private volatile @Nullable Supplier<RuntimeException> closed;

  public MachineEvents(
      String machine, FeedHost host, Tuning tuning, Codec codec, EventMemory memory) {
    this.machine = machine;
    this.host = host;
    this.tuning = tuning;
    this.codec = codec;
    this.memory = memory;
  }

  /** For a replica that starts. The one before it may be slow to stop, and is heard no more. */
  public synchronized EventBuffer newBuffer() {
    var buffer = new EventBuffer(memory, tuning.eventRetentionBytes(), this::changed);
    releaseBuffer();
    replica = buffer;
    if (closed != null) {
      buffer.release();
    }
    return buffer;
  }

  /** For a replica of a deleted machine, which nobody is to hear. */
  public EventBuffer unheardBuffer() {
    var buffer = new EventBuffer(memory, tuning.eventRetentionBytes(), () -> {});
    buffer.release();
    return buffer;
  }

  public <E> Source<Emitted<E>, NotUsed> source(Class<E> type, long afterOffset) {
    if (afterOffset < 0) {
      throw new IllegalArgumentException("An offset is 0 or more, not " + afterOffset);
    }
    return Source.fromGraph(new EventSource<>(this, type, afterOffset));
  }

  public EventReader open(EventReader.Listener listener) {
    var reader = new EventReader(this, listener);
    synchronized (this) {
      readers.add(reader);
    }
    Supplier<RuntimeException> cause = closed;
    if (cause != null) {
      reader.fail(cause.get());
    }
    return reader;
  }

  public void deliver(EventMessage message) {
    tell(message);
  }

  /** Another voter may lead, or the replica has news. */
  public void changed() {
    if (listening.get() && listening.compareAndSet(true, false)) {
      tell(new FeedInput.Changed());
    }
  }

  /** Fails all readers, now and from now on, and frees the events. */
  public void close(Supplier<RuntimeException> cause) {
    synchronized (this) {
      if (closed != null) {
        return;
      }
      closed = cause;
      releaseBuffer();
    }
    failReaders(cause);
    var unused = feed.thenAccept(running -> running.tell(new FeedInput.Close()));
  }

  void failReaders(Supplier<RuntimeException> cause) {
    List<EventReader> open;
    synchronized (this) {
      open = List.copyOf(readers);
    }
    open.forEach(reader -> reader.fail(cause.get()));
  }

  /** The feed calls this before it looks at the buffer, so that no change is missed. */
  void listen() {
    listening.set(true);
  }

  /** That of this node's replica, if it has ever had one. */
  @Nullable EventBuffer replica() {
    return replica;
  }

  synchronized boolean hasReaders() {
    return !readers.isEmpty();
  }

  synchronized boolean forget(EventReader reader) {
    return readers.remove(reader);
  }

  void tell(FeedInput input) {
    if (closed != null) {
      return;
    }
    if (!started.get() && started.compareAndSet(false, true)) {
      host.spawn(
          Behaviors.<FeedInput>setup(
              context -> {
                feed.complete(context.getSelf());
                return Feed.create(this);
              }));
    }
    var unused = feed.thenAccept(running -> running.tell(input));
  }

  private void releaseBuffer() {
    EventBuffer buffer = replica;
    if (buffer != null) {
      buffer.release();
    }
  }
}
