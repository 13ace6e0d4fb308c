package dev.synod.app.local;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import org.jspecify.annotations.Nullable;

/** A task or its result, on the pipe between a parent and the JVM that it started. */
final class Frame {
  private final long id;
  private final byte[] bytes;

  private Frame(long id, byte[] bytes) {
    this.id = id;
    this.bytes = bytes;
  }

  static Frame of(long id, @Nullable Object value) {
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    } catch (IOException e) {
      throw new IllegalArgumentException("Cannot send it to another JVM: " + e, e);
    }
    return new Frame(id, bytes.toByteArray());
  }

  static Frame read(DataInputStream in) throws IOException {
    var frame = new Frame(in.readLong(), new byte[in.readInt()]);
    in.readFully(frame.bytes);
    return frame;
  }

  void write(DataOutputStream out) throws IOException {
    synchronized (out) {
      out.writeLong(id);
      out.writeInt(bytes.length);
      out.write(bytes);
      out.flush();
    }
  }

  long id() {
    return id;
  }

  Object value() {
    try (var in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return in.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException("Cannot read what another JVM sent: " + e, e);
    }
  }
}
