package dev.synod.internal.digest;

import dev.synod.internal.digest.Form.Leaf;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.TimeZone;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.function.ToLongFunction;
import org.apache.pekko.actor.ActorPath;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.util.ByteString;
import scala.concurrent.duration.FiniteDuration;

/** The classes whose values have no parts, and the bits that stand for each value. */
@SuppressWarnings("JavaUtilDate") // Users' states may hold one.
final class Leaves {
  /** For a lambda or a closed class. Nothing in it is sure to be the same in two JVMs. */
  static final Leaf OPAQUE = leaf("opaque", value -> 1);

  private static final String TEXT = "text";
  private static final String INTEGER = "integer";
  private static final String FLOAT = "float";
  private static final String BYTES = "bytes";

  /** The JDK's classes whose {@code toString} says all, and says it alike everywhere. */
  private static final String PRINTABLE =
      "java\\.(net\\.UR[IL]|io\\.File|nio\\.file\\.Path|nio\\.charset\\.Charset|math\\.MathContext"
          + "|util\\.(Locale|Currency|regex\\.Pattern))";

  private record Rule(Class<?> type, Leaf leaf) {}

  private static final List<Rule> RULES =
      List.of(
          rule(String.class, TEXT, Mixing::text),
          rule(StringBuilder.class, TEXT, text -> Mixing.text(text.toString())),
          rule(StringBuffer.class, TEXT, text -> Mixing.text(text.toString())),
          rule(Character.class, TEXT, c -> c == 0 ? 0 : Mixing.text(c.toString())),
          rule(Boolean.class, "boolean", flag -> flag ? 1 : 0),
          rule(Long.class, INTEGER, Long::longValue),
          rule(Integer.class, INTEGER, Integer::longValue),
          rule(Short.class, INTEGER, Short::longValue),
          rule(Byte.class, INTEGER, Byte::longValue),
          rule(BigInteger.class, INTEGER, Leaves::integer),
          rule(Double.class, FLOAT, Leaves::floating),
          rule(Float.class, FLOAT, number -> floating(number.doubleValue())),
          rule(BigDecimal.class, "decimal", Leaves::decimal),
          rule(byte[].class, BYTES, Leaves::bytes),
          rule(ByteBuffer.class, BYTES, buffer -> Mixing.bytes(List.of(buffer))),
          rule(ByteString.class, BYTES, bytes -> Mixing.bytes(bytes.getByteBuffers())),
          rule(BitSet.class, "bits", bits -> bytes(bits.toByteArray())),
          rule(long[].class, "integers", all -> words(all.length, i -> all[i])),
          rule(int[].class, "integers", all -> words(all.length, i -> all[i])),
          rule(short[].class, "integers", all -> words(all.length, i -> all[i])),
          rule(char[].class, "characters", all -> words(all.length, i -> all[i])),
          rule(boolean[].class, "booleans", all -> words(all.length, i -> all[i] ? 1 : 0)),
          rule(double[].class, "floats", all -> words(all.length, i -> floating(all[i]))),
          rule(float[].class, "floats", all -> words(all.length, i -> floating(all[i]))),
          rule(UUID.class, "uuid", Leaves::uuid),
          rule(Instant.class, "instant", Leaves::instant),
          rule(OffsetDateTime.class, "moment", time -> instant(time.toInstant())),
          rule(ZonedDateTime.class, "moment", time -> instant(time.toInstant())),
          rule(Date.class, "date", date -> Mixing.pair(date.getTime(), 0)),
          rule(Calendar.class, "calendar", time -> Mixing.pair(time.getTimeInMillis(), 0)),
          rule(LocalDate.class, "day", day -> Mixing.pair(day.toEpochDay(), 0)),
          rule(Duration.class, "duration", Leaves::duration),
          rule(
              FiniteDuration.class, "duration", span -> duration(Duration.ofNanos(span.toNanos()))),
          printed(ZoneId.class, "zone", ZoneId::getId),
          printed(TimeZone.class, "zone", TimeZone::getID),
          printed(Class.class, "class", type -> ((Class<?>) type).getName()),
          printed(scala.Enumeration.Value.class, "enumeration", Object::toString),
          // The address is left out, as the actor's own node does not show it.
          printed(ActorRef.class, "actor", ref -> ref.path().toStringWithoutAddress()),
          printed(
              org.apache.pekko.actor.ActorRef.class,
              "actor",
              ref -> ref.path().toStringWithoutAddress()),
          printed(ActorPath.class, "actor path", ActorPath::toStringWithoutAddress));

  private Leaves() {}

  static Optional<Form> of(Class<?> type) {
    if (Enum.class.isAssignableFrom(type)) {
      // By name, so that constants may be added anywhere. One with a body has a class of its own.
      Class<?> declaring = type.isEnum() ? type : type.getSuperclass();
      return Optional.of(text("enum " + declaring.getSimpleName(), e -> ((Enum<?>) e).name()));
    }
    if (type == Object.class) {
      return Optional.of(leaf("lock", lock -> 0));
    }
    return RULES.stream()
        .filter(rule -> rule.type().isAssignableFrom(type))
        .<Form>map(Rule::leaf)
        .findFirst()
        .or(() -> Classes.isJdk(type) ? ofJdk(type) : Optional.empty());
  }

  private static Optional<Form> ofJdk(Class<?> type) {
    if (TemporalAccessor.class.isAssignableFrom(type)
        || TemporalAmount.class.isAssignableFrom(type)) {
      return Optional.of(text(type.getSimpleName(), Object::toString));
    }
    return Classes.ancestor(type, PRINTABLE)
        .<Form>map(printable -> text(printable.getSimpleName(), Object::toString))
        .or(() -> Classes.ancestor(type, "java\\.net\\.InetAddress").map(Leaves::address));
  }

  /** Its {@code toString} shows a host name only once someone has looked it up. */
  private static Leaf address(Class<?> type) {
    var number = Classes.getter(type, "getHostAddress");
    return text("address", address -> String.valueOf(number.apply(address)));
  }

  private static <T> Rule rule(Class<T> type, String kind, ToLongFunction<T> bits) {
    return new Rule(type, leaf(kind, value -> bits.applyAsLong(type.cast(value))));
  }

  private static <T> Rule printed(Class<T> type, String kind, Function<T, String> print) {
    return new Rule(type, text(kind, value -> print.apply(type.cast(value))));
  }

  private static Leaf leaf(String kind, ToLongFunction<Object> bits) {
    return new Leaf(kind, Mixing.text(kind), Mixing.text(kind), bits);
  }

  private static Leaf text(String kind, Function<Object, String> print) {
    return new Leaf(
        kind, Mixing.text(kind), Mixing.text(TEXT), value -> Mixing.text(print.apply(value)));
  }

  private static long integer(BigInteger number) {
    return number.bitLength() < Long.SIZE ? number.longValue() : bytes(number.toByteArray());
  }

  private static long floating(double number) {
    return number == 0 ? 0 : Double.doubleToLongBits(number);
  }

  private static long decimal(BigDecimal number) {
    BigDecimal plain = number.stripTrailingZeros();
    return plain.signum() == 0 ? 0 : Mixing.pair(integer(plain.unscaledValue()), plain.scale());
  }

  private static long bytes(byte[] bytes) {
    return Mixing.bytes(List.of(ByteBuffer.wrap(bytes)));
  }

  private static long words(int length, IntToLongFunction word) {
    long hash = Mixing.SEED;
    for (int i = 0; i < length; i++) {
      hash = Mixing.step(hash, word.applyAsLong(i));
    }
    return Mixing.finish(hash, length);
  }

  private static long uuid(UUID id) {
    return Mixing.pair(id.getMostSignificantBits(), id.getLeastSignificantBits());
  }

  private static long instant(Instant instant) {
    return Mixing.pair(instant.getEpochSecond(), instant.getNano());
  }

  private static long duration(Duration span) {
    return span.isZero() ? 0 : Mixing.pair(span.toSeconds(), span.toNanosPart());
  }
}
