package dev.synod.journal.internal;

import dev.synod.journal.internal.disk.Bytes;
import dev.synod.journal.internal.disk.Encoder;
import java.io.NotSerializableException;
import java.nio.ByteBuffer;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.serialization.ByteBufferSerializer;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.Serialization$;
import org.apache.pekko.serialization.SerializationExtension;
import org.apache.pekko.serialization.Serializer;
import org.apache.pekko.serialization.Serializers;
import scala.Option;

/** Events, snapshots and their metadata, through the host's Pekko serialization. */
public final class Values {
  private final Serialization serialization;

  public Values(ActorSystem system) {
    this.serialization = SerializationExtension.get(system);
  }

  /** Writes the value's type and bytes, with no copy if its serializer can fill a buffer. */
  public void write(Encoder out, Object value) {
    Serializer serializer = writeType(out, value);
    if (serializer instanceof ByteBufferSerializer direct) {
      try {
        writeInPlace(out, direct, value);
      } catch (Exception probablyOverflow) {
        // Libraries report a full buffer in many ways. Any other problem is thrown again here.
        out.reserve(Integer.BYTES + toBytes(serializer, value).length);
        writeInPlace(out, direct, value);
      }
    } else {
      out.putField(ByteBuffer.wrap(toBytes(serializer, value)));
    }
  }

  public Object read(ByteBuffer in) throws NotSerializableException {
    int serializerId = in.getInt();
    String manifest = Bytes.text(in);
    ByteBuffer bytes = Bytes.field(in);
    return serialization.deserializeByteBuffer(bytes, serializerId, manifest);
  }

  public void writeOptional(Encoder out, Option<Object> value) {
    out.putBoolean(value.isDefined());
    if (value.isDefined()) {
      write(out, value.get());
    }
  }

  public Option<Object> readOptional(ByteBuffer in) throws NotSerializableException {
    return in.get() == 0 ? Option.empty() : Option.apply(read(in));
  }

  /** Writes only the type, and gives the bytes apart, since they may be too many to copy. */
  public byte[] writeApart(Encoder out, Object value) {
    return toBytes(writeType(out, value), value);
  }

  public Object readApart(ByteBuffer in, byte[] bytes) {
    int serializerId = in.getInt();
    String manifest = Bytes.text(in);
    return serialization.deserialize(bytes, serializerId, manifest).get();
  }

  private Serializer writeType(Encoder out, Object value) {
    Serializer serializer = serialization.findSerializerFor(value);
    out.putInt(serializer.identifier());
    out.putText(Serializers.manifestFor(serializer, value));
    return serializer;
  }

  private byte[] toBytes(Serializer serializer, Object value) {
    return Serialization$.MODULE$.withTransportInformation(
        serialization.system(), () -> serializer.toBinary(value));
  }

  private void writeInPlace(Encoder out, ByteBufferSerializer serializer, Object value) {
    Serialization$.MODULE$.withTransportInformation(
        serialization.system(),
        () -> {
          out.putFieldInPlace(room -> serializer.toBinary(value, room));
          return out;
        });
  }
}
