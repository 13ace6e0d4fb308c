package dev.synod.internal.replica;

import dev.synod.internal.digest.Aliases;
import dev.synod.internal.protocol.Codec;
import dev.synod.internal.protocol.Payload;
import java.util.function.LongConsumer;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** A state that its serializer writes as one array. The heap holds state, array and copy. */
final class SerializerEncoding implements StateEncoding {
  private static final int SLICE_BYTES = 256 << 10;

  private final Object state;
  private final Codec codec;
  private Payload payload;
  private ByteString rest;

  SerializerEncoding(Object state, Codec codec, LongConsumer taken) {
    this.state = state;
    this.codec = codec;
    payload = codec.encode(state);
    // The bytes, and the copy that is to come.
    taken.accept(2L * payload.bytes().size());
    rest = Frames.of(payload);
  }

  /** A copy, since the array may be the state's own, which the next command changes. */
  @Override
  public @Nullable ByteString next() {
    ByteString slice = rest.take(SLICE_BYTES);
    rest = rest.drop(SLICE_BYTES);
    return slice.isEmpty() ? null : ByteString.fromArrayUnsafe(slice.toArray());
  }

  @Override
  public Verified readBack() {
    Aliases aliases = codec.checkReadsBack(state, payload);
    // The digest may need the room for a copy of its own.
    payload = new Payload(0, "", ByteString.emptyByteString());
    return new Verified(codec.digest(state), aliases);
  }
}
