package dev.synod.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import dev.synod.internal.digest.Aliases;
import dev.synod.internal.digest.Digest;
import dev.synod.internal.digest.ReadBack;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.SerializationExtension;
import org.apache.pekko.serialization.Serializer;
import org.apache.pekko.serialization.Serializers;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Turns users' values into payloads and back, through the host's Pekko serialization. Whatever a
 * user's serializer or value throws, an {@code Error} too, becomes a {@link Failure}.
 */
public final class Codec {
  /** A value could not be written, read, or read back. The message names its class and why. */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int LONGEST_MESSAGE = 1000;

    Failure(String message, @Nullable Throwable cause) {
      super(sendable(message), cause);
    }

    /** A message may quote the value, and must itself be fit to serialize. */
    private static String sendable(String message) {
      String start =
          message.length() > LONGEST_MESSAGE
              ? message.substring(0, LONGEST_MESSAGE) + "…"
              : message;
      return new String(start.getBytes(UTF_8), UTF_8);
    }
  }

  /** From this size on, a serializer reads a payload's own array where that is safe. */
  private static final int LARGE = 1 << 20;

  private final Serialization serialization;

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
    } catch (Throwable e) {
      throw failure("Cannot serialize " + value.getClass().getName(), e);
    }
  }

  /**
   * Encodes a command, and checks that it reads back with all of its data. One that no replica can
   * decode would stop them all, so it must never reach the log.
   */
  public Payload encodeReadable(Object value) {
    Payload payload = encode(value);
    if (!alwaysReadsBack(value)) {
      requireSame(value, () -> ReadBack.commandDifference(value, read(payload, false)));
    }
    return payload;
  }

  public Object decode(Payload payload) {
    try {
      // A user's serializer may hand the array to a state, which may then change it in place.
      return read(payload, payload.bytes().size() >= LARGE && !isUsers(payload.serializer()));
    } catch (Throwable e) {
      throw failure(
          "Cannot deserialize \"%s\" with serializer %d"
              .formatted(payload.manifest(), payload.serializer()),
          e);
    }
  }

  /**
   * Checks that a replica which is restored from the bytes would act as one that holds the
   * original, and would have the same {@link #digest}. It builds a second state, but copies no
   * bytes. The result is to be stored with them.
   */
  public Aliases checkReadsBack(Object original, Payload bytes) {
    var aliases = new AtomicReference<Aliases>(Aliases.NONE);
    requireSame(
        original,
        () ->
            ReadBack.stateDifference(
                original, readToCheck(bytes), isUsers(bytes.serializer()), aliases::set));
    return Objects.requireNonNull(aliases.get());
  }

  /** The state must not change meanwhile. It needs no serializer. */
  public Digest digest(Object state) {
    try {
      boolean ownSerializer = serializerOf(state).filter(Codec::isUsers).isPresent();
      return Digest.of(state, ownSerializer, () -> copyIfReadable(state));
    } catch (Throwable e) {
      throw failure("Cannot digest " + state.getClass().getName(), e);
    }
  }

  private Optional<Serializer> serializerOf(Object value) {
    try {
      return Optional.of(serialization.findSerializerFor(value));
    } catch (Exception hasNone) {
      return Optional.empty();
    }
  }

  /** An exception recurs on every replica. An {@code Error} may not, so it yields no digest. */
  private Object copyIfReadable(Object state) {
    try {
      Serializer serializer = serialization.findSerializerFor(state);
      byte[] bytes = serialization.serialize(state).get();
      String manifest = Serializers.manifestFor(serializer, state);
      return serialization.deserialize(bytes, serializer.identifier(), manifest).get();
    } catch (Exception reportedByTheReadBack) {
      return state;
    }
  }

  /** The copy is thrown away, so it may share the array, as long as reading does not change it. */
  private Object readToCheck(Payload payload) {
    boolean large = payload.bytes().size() >= LARGE;
    if (!large || !isUsers(payload.serializer())) {
      return read(payload, large);
    }
    Digest before = Digest.of(payload.bytes());
    Object copy = read(payload, true);
    if (!Digest.of(payload.bytes()).equals(before)) {
      throw new IllegalStateException("fromBinary changed the array that it was given to read");
    }
    return copy;
  }

  private Object read(Payload payload, boolean inPlace) {
    byte[] bytes = inPlace ? payload.bytes().toArrayUnsafe() : payload.bytes().toArray();
    return serialization.deserialize(bytes, payload.serializer(), payload.manifest()).get();
  }

  private static void requireSame(Object original, Supplier<Optional<String>> comparison) {
    Optional<String> difference;
    try {
      difference = comparison.get();
    } catch (Throwable e) {
      throw failure(cannotReadBack(original), e);
    }
    if (difference.isPresent()) {
      throw new Failure(cannotReadBack(original) + ": " + difference.get(), null);
    }
  }

  private static String cannotReadBack(Object value) {
    return "Cannot read back a serialized " + value.getClass().getName();
  }

  /** Pekko has a serializer for each of these that takes every value. Its strings lose some. */
  private static boolean alwaysReadsBack(Object value) {
    return value instanceof byte[]
        || value instanceof ByteString
        || value instanceof Long
        || value instanceof Integer
        || value instanceof Boolean;
  }

  private boolean isUsers(int serializer) {
    return serialization.serializerByIdentity().get(serializer).exists(Codec::isUsers);
  }

  /** Jackson's and Synod's write a value's fields, and neither keep nor change what they read. */
  private static boolean isUsers(Serializer serializer) {
    String home = serializer.getClass().getPackageName();
    return !home.equals("org.apache.pekko.serialization.jackson")
        && !home.equals("dev.synod.internal.wire");
  }

  private static Failure failure(String what, Throwable cause) {
    String remedy =
        cause instanceof InvalidDefinitionException invalid
                && invalid.getType() != null
                && invalid.getType().isAbstract()
                && !invalid.getType().isContainerType()
            ? ". Annotate %s with @JsonTypeInfo and @JsonSubTypes, so that its class is stored"
                .formatted(invalid.getType().getRawClass().getSimpleName())
            : "";
    return new Failure(what + remedy + ": " + cause, cause);
  }
}
