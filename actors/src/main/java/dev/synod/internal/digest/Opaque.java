package dev.synod.internal.digest;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.random.RandomGenerator;

/** Compares two values whose fields are closed to Synod, by what their class does show. */
final class Opaque {
  private Opaque() {}

  static boolean alike(Object original, Object copy) {
    Class<?> type = original.getClass();
    if (!Classes.isJdk(type) || type.isSynthetic()) {
      return true;
    }
    if (Classes.overridesEquals(type)) {
      return original.equals(copy);
    }
    // No serializer can get at the position of a generator that is not Serializable.
    return original instanceof Serializable
        ? Arrays.equals(serialForm(original), serialForm(copy))
        : !(original instanceof RandomGenerator);
  }

  /** Empty if it holds something that is not Serializable. */
  private static byte[] serialForm(Object value) {
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    } catch (IOException holdsWhatIsNotSerializable) {
      return new byte[0];
    }
    return bytes.toByteArray();
  }
}
