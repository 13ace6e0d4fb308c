package dev.synod.internal.digest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.pekko.protobufv3.internal.Struct;
import org.apache.pekko.util.ByteString;
import org.junit.jupiter.api.Test;
import org.pcollections.HashTreePMap;
import org.pcollections.HashTreePSet;
import org.pcollections.TreePVector;
import scala.jdk.javaapi.CollectionConverters;

@SuppressWarnings({"ArrayRecordComponent", "JdkObsolete", "SameNameButDifferent"}) // As users may.
class DigestTest {
  record Credit(long amount) {}

  record Debit(long amount) {}

  record Transfer(String from, String to) {}

  record Link(long value, Link next) {}

  record Fork(Fork left, Fork right, int depth) {}

  interface Before {
    enum Colour {
      RED,
      BLUE
    }

    record Account(String owner, int balance, Colour colour) {}
  }

  interface Grown {
    enum Colour {
      GREEN,
      RED,
      BLUE
    }

    record Limits(long daily) {}

    record Account(
        long fee,
        Colour colour,
        long balance,
        Optional<String> owner,
        boolean frozen,
        String note,
        List<String> tags,
        Map<String, Long> holds,
        Optional<String> heir,
        BigDecimal rate,
        byte[] photo,
        Limits limits) {}
  }

  record Wallet(String holder, int funds, Before.Colour paint) {}

  @JsonIgnoreProperties("listed")
  @SuppressWarnings({"UnusedVariable", "EqualsHashCode"})
  static final class Cached {
    private final String data;
    private final transient long scratch;
    @JsonIgnore private final long ignored;
    private final long hidden;
    private final long listed;
    private final int hash;
    private final int memoizedSize;

    Cached(String data, int noise) {
      this.data = data;
      scratch = ignored = hidden = listed = hash = memoizedSize = noise;
    }

    @JsonIgnore
    long getHidden() {
      return hidden;
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  @Test
  void theClassOfACollectionDoesNotCount() {
    List<Integer> list = List.of(3, 1, 2);
    assertAllSame(
        list,
        new LinkedList<>(list),
        new ArrayDeque<>(list),
        TreePVector.from(list),
        list.toArray(),
        CollectionConverters.asScala(list).toList());
    assertAllSame(
        Set.copyOf(list),
        new LinkedHashSet<>(list),
        new TreeSet<>(list),
        HashTreePSet.from(list),
        CollectionConverters.asScala(list).toSet());
    Map<String, Integer> map = Map.of("a", 1, "b", 2, "c", 3);
    assertAllSame(
        map,
        new TreeMap<>(map).descendingMap(),
        HashTreePMap.from(map),
        CollectionConverters.asScala(map),
        JsonNodeFactory.instance.objectNode().put("c", 3L).put("a", 1).put("b", 2));
    assertAllSame(new PriorityQueue<>(List.of(1, 2, 3)), new PriorityQueue<>(List.of(1, 3, 2)));
  }

  @Test
  void theWidthOfANumberDoesNotCount() {
    assertAllSame(5, 5L, (short) 5, (byte) 5, BigInteger.valueOf(5), new AtomicLong(5));
    assertAllSame(new BigDecimal("1.5"), new BigDecimal("1.500"));
    assertAllSame(0.5, 0.5f);
  }

  @Test
  void bytesCountHoweverTheyAreCut() {
    var random = new Random(1);
    for (int length = 0; length < 70; length++) {
      byte[] bytes = new byte[length];
      random.nextBytes(bytes);
      ByteString rope = ByteString.emptyByteString();
      while (rope.size() < length) {
        int piece = 1 + random.nextInt(Math.min(20, length - rope.size()));
        rope = rope.concat(ByteString.fromArray(bytes, rope.size(), piece));
      }
      var buffer = ByteBuffer.wrap(bytes);
      assertAllSame(bytes, rope, buffer);
      assertThat(buffer.remaining()).isEqualTo(length);
    }
  }

  @Test
  void everyBitAndTheLengthOfBytesAndTextCount() {
    List<Object> values = new ArrayList<>();
    for (int length = 0; length < 20; length++) {
      values.addAll(List.of(new byte[length], new String(new char[length])));
      for (int bit = 0; bit < 8 * length; bit++) {
        byte[] bytes = new byte[length];
        bytes[bit / 8] = (byte) (1 << bit % 8);
        values.add(bytes);
      }
      for (int bit = 0; bit < 16 * length; bit++) {
        char[] text = new char[length];
        text[bit / 16] = (char) (1 << bit % 16);
        values.add(new String(text));
      }
    }
    assertAllDiffer(values.toArray());
  }

  @Test
  void structureCounts() {
    assertAllDiffer(
        List.of(1, 2),
        List.of(2, 1),
        Set.of(1, 2),
        Set.of(3),
        Set.of(0, 3),
        List.of(List.of(1), 2),
        List.of(List.of(1, 2)),
        Map.of(1, 2),
        Map.of(2, 1),
        Map.of(1, 2, 3, 4),
        Map.of(1, 4, 3, 2),
        Map.of(1, 0),
        Map.of(),
        List.of(),
        List.of(0),
        List.of(0, 0),
        List.of(""),
        List.of(false),
        Collections.singletonList(null),
        List.of("ab", "c"),
        List.of("a", "bc"),
        1,
        "1",
        1.0,
        true,
        new PriorityQueue<>(List.of(1, 1)),
        new PriorityQueue<>(List.of(2, 2)),
        Set.of(new Transfer("a", "b"), new Transfer("c", "d")),
        Set.of(new Transfer("a", "d"), new Transfer("c", "b")));
  }

  @Test
  void namesCountInTheExactHalfAlone() {
    var account = new Before.Account("ann", 100, Before.Colour.RED);
    assertOnlyExactDiffers(new Credit(5), new Debit(5));
    assertOnlyExactDiffers(List.of(new Credit(0)), List.of(new Debit(0)));
    assertOnlyExactDiffers(new Transfer("a", "b"), new Transfer("b", "a"));
    assertOnlyExactDiffers(account, new Wallet("ann", 100, Before.Colour.RED));
    assertAllDiffer(
        account,
        new Wallet("ann", 0, Before.Colour.RED),
        new Wallet("ann", 100, Before.Colour.BLUE));
  }

  @Test
  void aFieldThatIsAddedMovedOrWidenedIsHarmlessUntilItIsUsed() {
    var before = new Before.Account("ann", 100, Before.Colour.RED);
    assertAllSame(before, grown(0, 0));
    assertAllDiffer(before, grown(1, 0), grown(0, 2));
  }

  private static Grown.Account grown(long fee, long limit) {
    return new Grown.Account(
        fee,
        Grown.Colour.RED,
        100,
        Optional.of("ann"),
        false,
        "",
        List.of(),
        null,
        Optional.empty(),
        new BigDecimal("0.00"),
        new byte[0],
        new Grown.Limits(limit));
  }

  @Test
  void whatIsNotStoredDoesNotCount() {
    assertAllSame(new Cached("a", 1), new Cached("a", 2));
    assertAllDiffer(new Cached("a", 1), new Cached("b", 1));
  }

  @Test
  void aProtobufMessageCountsByItsFieldsAndNotByItsMemos() throws Exception {
    Struct used = Specimens.struct("a", "b");
    assertThat(used.getSerializedSize() + used.hashCode()).isNotZero();
    assertAllSame(used, Specimens.struct("b", "a"), Struct.parseFrom(used.toByteArray()));
    assertAllDiffer(used, Specimens.struct("a"), Specimens.struct("a", "c"));
  }

  @Test
  void aLongChainNeedsNoStack() {
    assertAllSame(chain(1), chain(1));
    assertAllDiffer(chain(1), chain(2));
    assertThat(ReadBack.difference(chain(1), chain(1))).isEmpty();
    assertThat(ReadBack.difference(chain(1), chain(2)).orElseThrow())
        .contains(".next.value was 1, and came back as 2")
        .hasSizeLessThan(300);
  }

  private static Link chain(long last) {
    var link = new Link(last, null);
    for (int i = 0; i < 50_000; i++) {
      link = new Link(i, link);
    }
    return link;
  }

  @Test
  void whatIsSharedCountsAsIfCopiedButIsNotWalkedEachTime() {
    assertAllSame(shared(14), unshared(14));
    assertAllDiffer(shared(200), shared(201));
    assertThat(ReadBack.difference(shared(200), shared(200))).isEmpty();
  }

  private static Fork shared(int depth) {
    Fork below = depth == 0 ? null : shared(depth - 1);
    return new Fork(below, below, depth);
  }

  private static Fork unshared(int depth) {
    return depth == 0 ? shared(0) : new Fork(unshared(depth - 1), unshared(depth - 1), depth);
  }

  @Test
  void cyclesEndAndCount() {
    var estranged = Specimens.clique(60);
    estranged.get(7).friends.remove(estranged.get(9));
    assertAllSame(Specimens.clique(60), Specimens.clique(60));
    assertAllDiffer(Specimens.clique(60), estranged);
    assertThat(ReadBack.difference(Specimens.clique(60), Specimens.clique(60))).isEmpty();
    assertThat(ReadBack.difference(Specimens.clique(60), estranged)).isPresent();

    var loop = new AtomicReference<Object>();
    loop.set(loop);
    var items = new ArrayList<String>();
    var bag = new Specimens.Bag(items);
    ((Collection<Object>) (Collection<?>) items).add(bag);
    assertAllDiffer(loop, bag, items);
  }

  private static void assertAllSame(Object... values) {
    assertThat(Stream.of(values).map(Digest::of).distinct()).hasSize(1);
  }

  private static void assertAllDiffer(Object... values) {
    List<Digest> digests = Stream.of(values).map(Digest::of).toList();
    assertThat(digests.stream().map(Digest::exact).distinct()).hasSize(values.length);
    assertThat(digests.stream().map(Digest::content).distinct()).hasSize(values.length);
  }

  private static void assertOnlyExactDiffers(Object one, Object other) {
    assertThat(Digest.of(one).exact()).isNotEqualTo(Digest.of(other).exact());
    assertThat(Digest.of(one).content()).isEqualTo(Digest.of(other).content());
  }
}
