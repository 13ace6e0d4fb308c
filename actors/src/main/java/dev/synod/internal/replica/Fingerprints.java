package dev.synod.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.apache.pekko.util.ByteString;

/**
 * A queue of request ids that can be searched, in about 20 bytes for each. An id is known by 96
 * bits of its SHA-256, and numbered as it arrives. Each links to the id before it in its bucket, so
 * the oldest leaves without being unlinked: a chain ends where the queue begins.
 */
final class Fingerprints {
  static final long ABSENT = -1;

  private static final int STORED_BYTES = Long.BYTES + Integer.BYTES;
  private static final int HEAP_BYTES = 20;
  private static final int PAGE_IDS = 128;
  private static final int IDS_PER_BUCKET = 4;
  private static final int MIN_BUCKETS = 32;
  private static final long[] NO_PAGE = {};

  record Fingerprint(long high, int low) {}

  private final MessageDigest sha256;

  /** A ring. Each id takes two longs: its 96 bits, and how far back its link leads. */
  private long[][] pages = {};

  private long[] newestInBucket = {};
  private long first;
  private long end;

  /** {@code first} is the number of the first id in {@code stored}. */
  Fingerprints(long first, ByteString stored) {
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new LinkageError("Every JVM has SHA-256", e);
    }
    this.first = first;
    end = first;
    resize(stored.size() / STORED_BYTES);
    for (ByteBuffer in = stored.asByteBuffer(); in.hasRemaining(); ) {
      add(new Fingerprint(in.getLong(), in.getInt()));
    }
  }

  Fingerprint of(String id) {
    ByteBuffer hash = ByteBuffer.wrap(sha256.digest(id.getBytes(UTF_8)));
    return new Fingerprint(hash.getLong(), hash.getInt());
  }

  /** The number of the oldest id. */
  long first() {
    return first;
  }

  /** The number that the next id gets. */
  long end() {
    return end;
  }

  int size() {
    return (int) (end - first);
  }

  long heapBytes() {
    return (long) size() * HEAP_BYTES;
  }

  /** The id's number, or {@link #ABSENT}. */
  long find(Fingerprint id) {
    long number = newestInBucket[bucketOf(id.high())];
    while (number >= first) {
      long[] page = pageOf(number);
      int at = placeOf(number);
      if (page[at] == id.high() && (int) (page[at + 1] >> 32) == id.low()) {
        return number;
      }
      int back = (int) page[at + 1];
      number = back == 0 ? ABSENT : number - back;
    }
    return ABSENT;
  }

  void add(Fingerprint id) {
    if (size() >= newestInBucket.length * IDS_PER_BUCKET) {
      resize(size());
    }
    if (pageOf(end).length == 0) {
      pages[pageIndex(end, pages)] = new long[2 * PAGE_IDS];
    }
    pageOf(end)[placeOf(end)] = id.high();
    pageOf(end)[placeOf(end) + 1] = (long) id.low() << 32;
    link(end++);
  }

  void forgetBefore(long number) {
    while (first < Math.min(number, end)) {
      if (++first % PAGE_IDS == 0) {
        pages[pageIndex(first - 1, pages)] = NO_PAGE;
      }
    }
    if (newestInBucket.length > MIN_BUCKETS && size() < newestInBucket.length) {
      resize(size());
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // The buffer is allocated here.
  ByteString stored() {
    ByteBuffer out = ByteBuffer.allocate(size() * STORED_BYTES);
    for (long number = first; number < end; number++) {
      long[] page = pageOf(number);
      out.putLong(page[placeOf(number)]).putInt((int) (page[placeOf(number) + 1] >> 32));
    }
    return ByteString.fromArrayUnsafe(out.array());
  }

  private void resize(int ids) {
    int buckets = Math.max(MIN_BUCKETS, 2 * Integer.highestOneBit(ids / IDS_PER_BUCKET));
    var ring = new long[2 * buckets * IDS_PER_BUCKET / PAGE_IDS][];
    Arrays.fill(ring, NO_PAGE);
    for (long number = first - first % PAGE_IDS;
        pages.length > 0 && number < end;
        number += PAGE_IDS) {
      ring[pageIndex(number, ring)] = pageOf(number);
    }
    pages = ring;
    newestInBucket = new long[buckets];
    Arrays.fill(newestInBucket, ABSENT);
    for (long number = first; number < end; number++) {
      link(number);
    }
  }

  private void link(long number) {
    long[] page = pageOf(number);
    int at = placeOf(number);
    int bucket = bucketOf(page[at]);
    long back = newestInBucket[bucket] < first ? 0 : number - newestInBucket[bucket];
    page[at + 1] = (page[at + 1] >> 32 << 32) | back;
    newestInBucket[bucket] = number;
  }

  private int bucketOf(long high) {
    return (int) high & (newestInBucket.length - 1);
  }

  private long[] pageOf(long number) {
    return pages[pageIndex(number, pages)];
  }

  private static int pageIndex(long number, long[][] ring) {
    return (int) (number / PAGE_IDS) & (ring.length - 1);
  }

  private static int placeOf(long number) {
    return 2 * (int) (number % PAGE_IDS);
  }
}
