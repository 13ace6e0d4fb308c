package dev.synod.testkit.internal.workloads;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.nio.ByteBuffer;
import java.util.function.IntConsumer;
import org.apache.pekko.serialization.JSerializer;

/** A command of the {@link FaultyMachineWorkload}, which decides who can read it. */
public record Numbered(int call, int padding) {
  public static final Config SERIALIZER =
      ConfigFactory.parseString(
          """
          pekko.actor.serializers.numbered = "%s"
          pekko.actor.serialization-bindings { "%s" = numbered }
          """
              .formatted(Serializer.class.getName(), Numbered.class.getName()));

  /** Is told of each call that is read, and may throw. A thread runs one simulation at a time. */
  static final ThreadLocal<IntConsumer> READER = new ThreadLocal<>();

  public static final class Serializer extends JSerializer {
    @Override
    public int identifier() {
      return 4710;
    }

    @Override
    public boolean includeManifest() {
      return false;
    }

    @Override
    public byte[] toBinary(Object value) {
      var command = (Numbered) value;
      return ByteBuffer.allocate(Integer.BYTES + command.padding()).putInt(command.call()).array();
    }

    @Override
    public Object fromBinaryJava(byte[] bytes, Class<?> manifest) {
      int call = ByteBuffer.wrap(bytes).getInt();
      READER.get().accept(call);
      return new Numbered(call, bytes.length - Integer.BYTES);
    }
  }
}
