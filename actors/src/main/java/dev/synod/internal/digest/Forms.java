package dev.synod.internal.digest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.POJONode;
import dev.synod.internal.digest.Form.Entries;
import dev.synod.internal.digest.Form.Fields;
import dev.synod.internal.digest.Form.Items;
import dev.synod.internal.digest.Form.Property;
import dev.synod.internal.digest.Form.Wrapper;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Chooses the form of each class, once. The first rule that fits wins. */
final class Forms {
  private static final String GUAVA = "com\\.google\\.common\\.";
  private static final String OPTIONAL = "optional";
  static final String ATOMIC = "atomic";

  private record Rule(Class<?> type, Form form) {}

  private static final List<Rule> RULES =
      List.of(
          entries(Map.class, map -> ((Map<?, ?>) map).entrySet().iterator()),
          items(List.class, true, list -> ((List<?>) list).iterator()),
          items(Queue.class, true, queue -> ((Queue<?>) queue).iterator()),
          items(Collection.class, false, all -> ((Collection<?>) all).iterator()),
          items(AnyOrder.class, false, any -> any.items().iterator()),
          items(Object[].class, true, array -> Arrays.asList(array).iterator()),
          new Rule(
              Map.Entry.class,
              Fields.named(
                  "Entry",
                  Property.of("key", Object.class, entry -> ((Map.Entry<?, ?>) entry).getKey()),
                  Property.of(
                      "value", Object.class, entry -> ((Map.Entry<?, ?>) entry).getValue()))),
          wrapper(Optional.class, OPTIONAL, maybe -> ((Optional<?>) maybe).orElse(null)),
          wrapper(OptionalInt.class, OPTIONAL, n -> n.isPresent() ? n.getAsInt() : null),
          wrapper(OptionalLong.class, OPTIONAL, n -> n.isPresent() ? n.getAsLong() : null),
          wrapper(OptionalDouble.class, OPTIONAL, n -> n.isPresent() ? n.getAsDouble() : null),
          wrapper(AtomicReference.class, ATOMIC, cell -> ((AtomicReference<?>) cell).get()),
          wrapper(AtomicBoolean.class, ATOMIC, AtomicBoolean::get),
          wrapper(AtomicInteger.class, ATOMIC, AtomicInteger::get),
          wrapper(AtomicLong.class, ATOMIC, AtomicLong::get),
          wrapper(LongAdder.class, ATOMIC, LongAdder::sum),
          wrapper(DoubleAdder.class, ATOMIC, DoubleAdder::sum),
          items(AtomicIntegerArray.class, true, all -> indexed(all.length(), all::get)),
          items(AtomicLongArray.class, true, all -> indexed(all.length(), all::get)),
          items(AtomicReferenceArray.class, true, all -> indexed(all.length(), all::get)),
          entries(ObjectNode.class, node -> node.properties().iterator()),
          items(ArrayNode.class, true, ArrayNode::elements),
          wrapper(JsonNode.class, "json", Forms::insideJson),
          entries(scala.collection.Map.class, Forms::scalaEntries),
          items(scala.collection.Seq.class, true, Forms::scalaItems),
          items(scala.collection.Iterable.class, false, Forms::scalaItems),
          wrapper(scala.Option.class, OPTIONAL, maybe -> maybe.isEmpty() ? null : maybe.get()),
          wrapper(scala.math.BigInt.class, "scala", scala.math.BigInt::bigInteger),
          wrapper(scala.math.BigDecimal.class, "scala", scala.math.BigDecimal::bigDecimal));

  private static final ClassValue<Form> FORMS =
      new ClassValue<>() {
        @Override
        protected Form computeValue(Class<?> type) {
          return Leaves.of(type)
              .or(() -> heap(type))
              .or(() -> byRule(type))
              .or(() -> byGetter(type, GUAVA + "collect\\.Multimap", "asMap"))
              .or(() -> byGetter(type, GUAVA + "collect\\.Table", "rowMap"))
              .or(() -> byGetter(type, GUAVA + "base\\.Optional", "orNull"))
              .or(() -> Protobuf.formOf(type))
              .orElseGet(() -> StoredFields.formOf(type));
        }
      };

  private Forms() {}

  static Form of(Object value) {
    return FORMS.get(value.getClass());
  }

  static Form ofClass(Class<?> type) {
    return FORMS.get(type);
  }

  /** A heap iterates in an order that depends on its history. */
  private static Optional<Form> heap(Class<?> type) {
    return Classes.ancestor(type, ".*(Priority\\w*|Delay)Queue")
        .filter(heap -> Queue.class.isAssignableFrom(type))
        .map(heap -> new Items(false, queue -> ((Queue<?>) queue).iterator()));
  }

  private static Optional<Form> byRule(Class<?> type) {
    return RULES.stream()
        .filter(rule -> rule.type().isAssignableFrom(type))
        .map(Rule::form)
        .findFirst();
  }

  private static Optional<Form> byGetter(Class<?> type, String ancestor, String getter) {
    return Classes.ancestor(type, ancestor)
        .map(api -> new Wrapper(api.getSimpleName(), Classes.getter(api, getter)));
  }

  private static <T> Rule wrapper(
      Class<T> type, String kind, Function<T, @Nullable Object> inside) {
    return new Rule(type, new Wrapper(kind, value -> inside.apply(type.cast(value))));
  }

  private static <T> Rule items(Class<T> type, boolean ordered, Function<T, Iterator<?>> items) {
    return new Rule(type, new Items(ordered, value -> items.apply(type.cast(value))));
  }

  private static <T> Rule entries(
      Class<T> type, Function<T, Iterator<? extends Map.Entry<?, ?>>> entries) {
    return new Rule(type, new Entries(value -> entries.apply(type.cast(value))));
  }

  private static Iterator<?> indexed(int length, IntFunction<?> item) {
    return IntStream.range(0, length).mapToObj(item).iterator();
  }

  private static @Nullable Object insideJson(JsonNode node) {
    return switch (node.getNodeType()) {
      case BOOLEAN -> node.booleanValue();
      case NUMBER -> node.numberValue();
      case BINARY -> ((BinaryNode) node).binaryValue();
      case POJO -> ((POJONode) node).getPojo();
      default -> node.textValue();
    };
  }

  private static Iterator<?> scalaItems(scala.collection.Iterable<?> items) {
    return CollectionConverters.asJava(items.iterator());
  }

  private static Iterator<? extends Map.Entry<?, ?>> scalaEntries(scala.collection.Map<?, ?> map) {
    return CollectionConverters.asJava(map).entrySet().iterator();
  }
}
