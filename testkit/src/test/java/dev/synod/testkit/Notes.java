package dev.synod.testkit;

import dev.synod.machine.Applied;
import dev.synod.machine.StateMachine;
import dev.synod.testkit.internal.runtime.ActorHost;
import java.io.NotSerializableException;
import java.util.Objects;
import org.apache.pekko.serialization.SerializerWithStringManifest;

/** A machine whose state is its commands, in order. A command that starts with = erases them. */
final class Notes implements StateMachine<String, Object, String> {
  /** A command that node c cannot decode, as if it ran an older version of the application. */
  record Novelty() {}

  @Override
  public String emptyState() {
    return "";
  }

  @Override
  public Applied<String, String> apply(String state, Object command) {
    String note = command.toString();
    return Applied.of(note.startsWith("=") ? note : (state + " " + note).strip(), "noted");
  }

  @Override
  public String query(String state, Object query) {
    return state;
  }

  public static final class NoveltySerializer extends SerializerWithStringManifest {
    @Override
    public int identifier() {
      return 4711;
    }

    @Override
    public String manifest(Object novelty) {
      return "novelty";
    }

    @Override
    public byte[] toBinary(Object novelty) {
      return new byte[0];
    }

    @Override
    public Object fromBinary(byte[] bytes, String manifest) throws NotSerializableException {
      if (Objects.requireNonNull(ActorHost.runningOnThisThread()).process().name().equals("c")) {
        throw new NotSerializableException(manifest);
      }
      return new Novelty();
    }
  }
}
