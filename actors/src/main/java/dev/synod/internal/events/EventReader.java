package dev.synod.internal.events;

/** One reader's place at a feed. It gets a page each time that it asks, and holds no other. */
public final class EventReader {
  /** It is called on Synod's threads, and must return at once. */
  public interface Listener {
    void page(Page page);

    /** The reader is closed. A page may yet arrive. */
    void failed(RuntimeException cause);
  }

  final Listener listener;
  private final MachineEvents events;
  private volatile long after;
  private volatile boolean closed;

  EventReader(MachineEvents events, Listener listener) {
    this.events = events;
    this.listener = listener;
  }

  /** Asks for the page that starts right after this offset, once the last has come. */
  public void want(long offset) {
    after = offset;
    events.tell(new FeedInput.Want(this, offset));
  }

  public void close() {
    closed = true;
    if (events.forget(this)) {
      events.tell(new FeedInput.Left(this, after));
    }
  }

  boolean isClosed() {
    return closed;
  }

  void fail(RuntimeException cause) {
    closed = true;
    if (events.forget(this)) {
      listener.failed(cause);
    }
  }
}
