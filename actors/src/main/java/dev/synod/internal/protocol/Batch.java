package dev.synod.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * The commands that one caller sends together. It is written once, at the caller, and stays the
 * same bytes on the wire and in the log; the value of a slot is any number of batches end to end.
 *
 * <pre>
 * batch   = length:4 caller:8 session:8 sequence:8 settled:8 (limits | command*)
 * limits  = sessions:4 requestIds:4                          in sequence 0, which opens a session
 * command = flags:1 [idLength:1 id] [serializer:4 manifestLength:2 manifest] length:4 bytes
 * </pre>
 *
 * A command leaves its serializer and manifest out when they are those of the one before. A control
 * batch has the same layout, with one command and a session that no caller can have.
 */
public final class Batch {
  /** The session of a batch of queries, which never enters the log. */
  public static final long QUERIES = -1;

  private static final long CONTROL = -2;

  /** What a fetch has in place of {@code settled}. */
  private static final long FETCH = -1;

  public static final int HEADER_BYTES = 36;
  private static final int HAS_ID = 1;
  private static final int HAS_TYPE = 2;

  /** Tells apart the batches of all callers. */
  public record Id(long caller, long sequence) {}

  /** What a machine remembers. These travel in the log, so that all replicas forget alike. */
  public record Limits(int sessions, int requestIds) {
    /** No count of request ids, which only callers of format 1 gave. */
    public static final int BY_TIME = Integer.MAX_VALUE;
  }

  private final byte[] array;
  private final int offset;
  private final int length;
  private final ByteBuffer header;

  private Batch(byte[] array, int offset, int length) {
    this.array = array;
    this.offset = offset;
    this.length = length;
    header = ByteBuffer.wrap(array, offset, length).slice();
  }

  public static Batch opening(long caller, Limits limits) {
    return finish(
        start(caller, 0, 0, 0, 2 * Integer.BYTES)
            .putInt(limits.sessions())
            .putInt(limits.requestIds()));
  }

  /**
   * A record that a replica puts into the log for all replicas. It has no session and gets no
   * reply, so it must be safe to lose and to repeat. Equal records share an id, and so may share a
   * slot.
   */
  public static Batch control(Payload record) {
    return of(record.hashCode(), CONTROL, 1, 0, List.of(new Command(record, null)));
  }

  /** A {@link Fetch}. It reaches a replica as a query does, under an id of its own. */
  public static Batch fetch(Id id, Payload fetch) {
    return of(id.caller(), QUERIES, id.sequence(), FETCH, List.of(new Command(fetch, null)));
  }

  /** The caller needs no reply to any batch below {@code settled} again. */
  public static Batch of(
      long caller, long session, long sequence, long settled, List<Command> commands) {
    ByteBuffer out = start(caller, session, sequence, settled, sizeOf(commands));
    Payload previous = null;
    for (Command command : commands) {
      Payload payload = command.payload();
      String id = command.requestId();
      boolean typed = needsType(payload, previous);
      out.put((byte) ((id != null ? HAS_ID : 0) | (typed ? HAS_TYPE : 0)));
      if (id != null) {
        byte[] text = id.getBytes(UTF_8);
        out.put((byte) text.length).put(text);
      }
      if (typed) {
        byte[] text = payload.manifest().getBytes(UTF_8);
        out.putInt(payload.serializer()).putChar((char) text.length).put(text);
      }
      byte[] value = payload.bytes().toArrayUnsafe();
      out.putInt(value.length).put(value);
      previous = payload;
    }
    return finish(out);
  }

  /** Exact, since a batch that did not fill its array would be copied for each recipient. */
  private static int sizeOf(List<Command> commands) {
    int size = 0;
    Payload previous = null;
    for (Command command : commands) {
      Payload payload = command.payload();
      size += 1 + command.idBytes() + Integer.BYTES + payload.bytes().length();
      if (needsType(payload, previous)) {
        size += Integer.BYTES + Character.BYTES + payload.manifest().getBytes(UTF_8).length;
      }
      previous = payload;
    }
    return size;
  }

  private static boolean needsType(Payload payload, @Nullable Payload previous) {
    return previous == null
        || previous.serializer() != payload.serializer()
        || !previous.manifest().equals(payload.manifest());
  }

  /** The batches in a decided value. */
  public static List<Batch> split(ByteString value) {
    var batches = new ArrayList<Batch>(1);
    byte[] array = value.toArrayUnsafe();
    for (int offset = 0; offset < array.length; ) {
      int rest = array.length - offset;
      int length = rest < HEADER_BYTES ? 0 : ByteBuffer.wrap(array).getInt(offset);
      if (length < HEADER_BYTES || length > rest) {
        throw new IllegalArgumentException("A batch has the wrong length");
      }
      batches.add(new Batch(array, offset, length));
      offset += length;
    }
    return batches;
  }

  /** Checks a batch from the wire in full: once decided, a broken one would stop every replica. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  static Batch parse(ByteString bytes) {
    List<Batch> batches = split(bytes);
    if (batches.size() != 1) {
      throw new IllegalArgumentException("Expected one batch, but found " + batches.size());
    }
    Batch batch = batches.get(0);
    if (batch.opensSession() && batch.holdsQueries()) {
      throw new IllegalArgumentException("A batch of queries cannot open a session");
    }
    if ((batch.isControl() || batch.isFetch()) && (batch.opensSession() || batch.count() != 1)) {
      throw new IllegalArgumentException("A control batch or a fetch holds one record");
    }
    Objects.requireNonNull(batch.opensSession() ? batch.limits() : batch.count());
    return batch;
  }

  @JsonValue
  public ByteString bytes() {
    return length == array.length
        ? ByteString.fromArrayUnsafe(array)
        : ByteString.fromArrayUnsafe(array, offset, length);
  }

  public long caller() {
    return header.getLong(4);
  }

  public long session() {
    return header.getLong(12);
  }

  public long sequence() {
    return header.getLong(20);
  }

  public long settled() {
    return header.getLong(28);
  }

  public Id id() {
    return new Id(caller(), sequence());
  }

  public boolean opensSession() {
    return sequence() == 0;
  }

  public boolean holdsQueries() {
    return session() == QUERIES;
  }

  public boolean isControl() {
    return session() == CONTROL;
  }

  public boolean isFetch() {
    return holdsQueries() && settled() == FETCH;
  }

  /** The record that a control batch, or a fetch, holds. */
  public Payload controlRecord() {
    return new Commands().next().payload();
  }

  public Limits limits() {
    if (length != HEADER_BYTES + 2 * Integer.BYTES) {
      throw new IllegalArgumentException("An opening batch has the wrong length");
    }
    var limits = new Limits(header.getInt(HEADER_BYTES), header.getInt(HEADER_BYTES + 4));
    if (limits.sessions() < 1 || limits.requestIds() < 1) {
      throw new IllegalArgumentException("An opening batch has " + limits);
    }
    return limits;
  }

  /** Each is read as it is needed, so a replica never holds them all. */
  public Iterable<Command> commands() {
    return Commands::new;
  }

  public int count() {
    int count = 0;
    for (var commands = new Commands(); commands.hasNext(); commands.next()) {
      count++;
    }
    return count;
  }

  private final class Commands implements Iterator<Command> {
    private final ByteBuffer in =
        ByteBuffer.wrap(array, offset, length).position(offset + HEADER_BYTES);
    private int serializer;
    private String manifest = "";

    @Override
    public boolean hasNext() {
      return in.hasRemaining();
    }

    @Override
    public Command next() {
      try {
        int flags = in.get();
        String id = (flags & HAS_ID) == 0 ? null : take(in.get() & 0xff).utf8String();
        if ((flags & HAS_TYPE) != 0) {
          serializer = in.getInt();
          manifest = take(in.getChar()).utf8String();
        }
        return new Command(new Payload(serializer, manifest, take(in.getInt())), id);
      } catch (BufferUnderflowException e) {
        throw new IllegalArgumentException("A batch ends in the middle of a command", e);
      }
    }

    private ByteString take(int count) {
      if (count < 0 || count > in.remaining()) {
        throw new BufferUnderflowException();
      }
      int from = in.position();
      in.position(from + count);
      return ByteString.fromArrayUnsafe(array, from, count);
    }
  }

  private static ByteBuffer start(
      long caller, long session, long sequence, long settled, int room) {
    return ByteBuffer.allocate(HEADER_BYTES + room)
        .putInt(HEADER_BYTES + room)
        .putLong(caller)
        .putLong(session)
        .putLong(sequence)
        .putLong(settled);
  }

  @SuppressWarnings("ByteBufferBackingArray") // The buffer is one that start allocated.
  private static Batch finish(ByteBuffer out) {
    return new Batch(out.array(), 0, out.capacity());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Batch batch && bytes().equals(batch.bytes());
  }

  @Override
  public int hashCode() {
    return bytes().hashCode();
  }

  @Override
  public String toString() {
    return "batch %d of %04x".formatted(sequence(), caller() & 0xffff);
  }
}
