package dev.synod.internal.protocol;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.SerializationExtension;
import org.apache.pekko.serialization.Serializer;
import org.apache.pekko.serialization.Serializers;
import org.apache.pekko.util.ByteString;

/** Turns users' values into payloads and back, through the host's Pekko serialization. */
public final class Codec {
  /** A value could not be written or read. The message names its class and the reason. */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(String message, Throwable cause) {
      super(message + ": " + cause, cause);
    }
  }

  private final Serialization serialization;
  private final Set<Class<?>> readable = ConcurrentHashMap.newKeySet();

  public Codec(ActorSystem<?> system) {
    serialization = SerializationExtension.get(system);
  }

  public Payload encode(Object value) {
    try {
      Serializer serializer = serialization.findSerializerFor(value);
      return new Payload(
          serializer.identifier(),
          Serializers.manifestFor(serializer, value),
          ByteString.fromArrayUnsafe(serialization.serialize(value).get()));
    } catch (Exception | LinkageError | StackOverflowError e) {
      throw new Failure("Cannot serialize " + value.getClass().getName(), e);
    }
  }

  /**
   * Also reads back the first value of each class. A command that no replica can decode would stop
   * them all for good, so it must never reach the log.
   */
  public Payload encodeReadable(Object value) {
    Payload payload = encode(value);
    if (!readable.contains(value.getClass())) {
      try {
        decode(payload);
      } catch (Failure e) {
        throw new Failure("Cannot read back a serialized " + value.getClass().getName(), e);
      }
      readable.add(value.getClass());
    }
    return payload;
  }

  public Object decode(Payload payload) {
    try {
      return serialization
          .deserialize(payload.bytes().toArray(), payload.serializer(), payload.manifest())
          .get();
    } catch (Exception | LinkageError | StackOverflowError e) {
      throw new Failure(
          "Cannot deserialize \"%s\" with serializer %d"
              .formatted(payload.manifest(), payload.serializer()),
          e);
    }
  }
}
