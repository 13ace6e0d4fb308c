package dev.synod.cluster.internal.link;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.pekko.util.ByteString;

/** The cryptography of the {@link Handshake}. */
final class Secrets {
  static final int PROOF_BYTES = 32;

  private static final String HMAC = "HmacSHA256";
  private static final SecureRandom RANDOM = new SecureRandom();

  private Secrets() {}

  static ByteString newSecret() {
    return ByteString.fromArrayUnsafe(random(PROOF_BYTES));
  }

  /** Names the process that drew this secret, and tells nothing about the secret. */
  static long processOf(ByteString secret) {
    return ByteBuffer.wrap(proof(secret, (byte) 'P', new byte[0], new byte[0])).getLong();
  }

  static byte[] random(int count) {
    var bytes = new byte[count];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  static byte[] proof(ByteString secret, byte role, byte[] challenge, byte[] claim) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(secret.toArray(), HMAC));
      mac.update(role);
      mac.update(challenge);
      return mac.doFinal(claim);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK has " + HMAC, e);
    }
  }
}
