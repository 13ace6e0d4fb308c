package dev.synod.internal.digest;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A hash of the class files of a class, and of the classes that it names, the nearest first. */
public final class Bytecode {
  private static final int MOST_CLASSES = 1000;

  /** A new release of these does not change what a machine does. */
  private static final Pattern PLATFORM =
      Pattern.compile(
          "(javax?|jdk|sun|scala|kotlin|org/apache/pekko|org/slf4j|com/(fasterxml|typesafe))/.*"
              + "|dev/synod/(internal|machine|status|paxos|cluster|journal)/.*");

  /** A field's type is named only within a descriptor or a signature. */
  private static final Pattern TYPE = Pattern.compile("L([^;<>()\\[\\s]+)[;<]");

  private static final ClassValue<Long> HASHES =
      new ClassValue<>() {
        @Override
        protected Long computeValue(Class<?> type) {
          try {
            return hash(type);
          } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the classes of " + type.getName(), e);
          }
        }
      };

  private Bytecode() {}

  public static long of(Class<?> type) {
    return HASHES.get(type);
  }

  private static long hash(Class<?> type) throws IOException {
    var names = new ArrayList<>(List.of(type.getName().replace('.', '/')));
    names.removeIf(PLATFORM.asMatchPredicate());
    Set<String> known = new HashSet<>(names);
    long hash = Mixing.SEED;
    for (int next = 0; next < Math.min(names.size(), MOST_CLASSES); next++) {
      try (InputStream file = type.getResourceAsStream("/" + names.get(next) + ".class")) {
        // A generated class has no file.
        if (file != null) {
          byte[] bytes = file.readAllBytes();
          hash = Mixing.pair(hash, Mixing.bytes(List.of(ByteBuffer.wrap(bytes))));
          classesNamedIn(bytes).stream()
              .filter(name -> known.add(name) && !PLATFORM.matcher(name).matches())
              .forEach(names::add);
        }
      }
    }
    return hash;
  }

  /** Reads the constant pool, as in section 4.4 of the JVM's specification. */
  private static List<String> classesNamedIn(byte[] classFile) throws IOException {
    var in = new DataInputStream(new ByteArrayInputStream(classFile));
    in.skipNBytes(8);
    var texts = new String[in.readUnsignedShort()];
    var classes = new ArrayList<Integer>();
    var names = new ArrayList<String>();
    for (int index = 1; index < texts.length; index++) {
      switch (in.readUnsignedByte()) {
        case 1 -> {
          texts[index] = in.readUTF();
          for (Matcher named = TYPE.matcher(texts[index]); named.find(); ) {
            names.add(named.group(1));
          }
        }
        case 7 -> classes.add(in.readUnsignedShort());
        case 8, 16, 19, 20 -> in.skipNBytes(2);
        case 15 -> in.skipNBytes(3);
        case 5, 6 -> {
          in.skipNBytes(8);
          index++;
        }
        default -> in.skipNBytes(4);
      }
    }
    classes.forEach(index -> names.add(texts[index]));
    return names;
  }
}
