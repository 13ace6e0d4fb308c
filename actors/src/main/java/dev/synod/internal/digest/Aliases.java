package dev.synod.internal.digest;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.pekko.util.ByteString;

/**
 * Which {@link Places} of a state hold one and the same changeable object. Most serializers write
 * it once for each, so a snapshot stores this beside the state, and a restore joins the copies.
 */
public final class Aliases {
  public static final Aliases NONE = new Aliases(new long[0], new int[0]);

  private static final int STORED_BYTES = Long.BYTES + Integer.BYTES;

  /** In ascending order. */
  private final long[] places;

  /** For each place, the number of its object. */
  private final int[] groups;

  private Aliases(long[] places, int[] groups) {
    this.places = places;
    this.groups = groups;
  }

  /** The state has no cycle. */
  static Aliases of(Object state, Sharing sharing) {
    var numbers = new IdentityHashMap<Object, Integer>();
    LongStream.Builder places = LongStream.builder();
    IntStream.Builder groups = IntStream.builder();
    var path = new ArrayDeque<Places>();
    path.add(new Places(state, 0));
    while (!path.isEmpty()) {
      Places level = path.getLast();
      if (!level.advance()) {
        path.removeLast();
        continue;
      }
      Object held = level.part();
      Object part = AnyOrder.unwrap(held);
      if (held == null || part == null || !sharing.canChange(part)) {
        continue;
      }
      long place = level.place();
      if (sharing.isShared(part)) {
        int next = numbers.size();
        int group = numbers.computeIfAbsent(part, unused -> next);
        places.add(place);
        groups.add(group);
        if (group != next) {
          continue;
        }
        place = Places.within(group);
      }
      if (Forms.of(part) instanceof Form.Composite) {
        path.add(new Places(held, place));
      }
    }
    return sorted(places.build().toArray(), groups.build().toArray());
  }

  private static Aliases sorted(long[] places, int[] groups) {
    var aliases = new Aliases(places.clone(), new int[groups.length]);
    Arrays.sort(aliases.places);
    for (int i = 0; i < places.length; i++) {
      aliases.groups[aliases.indexOf(places[i])] = groups[i];
    }
    return aliases;
  }

  public static Aliases from(ByteString stored) {
    int size = stored.size() / STORED_BYTES;
    var aliases = new Aliases(new long[size], new int[size]);
    ByteBuffer in = stored.asByteBuffer();
    for (int i = 0; i < size; i++) {
      aliases.places[i] = in.getLong();
      aliases.groups[i] = in.getInt();
    }
    return aliases;
  }

  @SuppressWarnings("ByteBufferBackingArray") // The buffer is allocated here.
  public ByteString stored() {
    ByteBuffer out = ByteBuffer.allocate(size() * STORED_BYTES);
    for (int i = 0; i < size(); i++) {
      out.putLong(places[i]).putInt(groups[i]);
    }
    return ByteString.fromArrayUnsafe(out.array());
  }

  public boolean isEmpty() {
    return size() == 0;
  }

  /** Returns the state, or one in its place, in which the copies are one object again. */
  public Object restoreIn(Object state) {
    var joining = new Joining(state, this);
    if (joining.found().cardinality() < size()) {
      throw new IllegalStateException(
          "The stored state holds an object in two places, and this code has moved one of them. Keep the stored name of a renamed field with @JsonProperty");
    }
    return joining.state();
  }

  int size() {
    return places.length;
  }

  /** Negative if nothing shared is there. */
  int indexOf(long place) {
    return Arrays.binarySearch(places, place);
  }

  int groupAt(int index) {
    return groups[index];
  }

  Aliases only(BitSet indexes) {
    return new Aliases(
        indexes.stream().mapToLong(i -> places[i]).toArray(),
        indexes.stream().map(i -> groups[i]).toArray());
  }
}
