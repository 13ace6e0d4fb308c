package dev.synod.journal.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.journal.Fixtures;
import dev.synod.journal.Mishap;
import dev.synod.journal.StorageException;
import dev.synod.journal.internal.disk.Faults;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * After any mishap, the journal holds all that was committed or read, plus the commit under way
 * either whole or not at all.
 */
class JournalCrashTest {
  private static final int SEEDS = Integer.getInteger("seeds", 3);
  private static final List<String> IDS = List.of("idle", "warm", "hot");

  @ParameterizedTest
  @EnumSource
  void survivesAMishapAtEveryOperation(Mishap mishap) throws IOException {
    for (int seed = 0; seed < SEEDS; seed++) {
      boolean struck = true;
      int operation = 0;
      for (; struck; operation++) {
        var run = new Run(seed, mishap + " at operation " + operation);
        var chance = new SplittableRandom(31L * seed + operation);
        var countdown = mishap.strike(run.disk, operation, chance);
        run.work(40);
        struck = countdown.get() < 0;

        run.restartAndCheck();
        run.disk.cutPower(chance);
        run.restartAndCheck();
        run.work(5);
        run.disk.cutPower(chance);
        run.restartAndCheck();
      }
      assertThat(operation).as("operations tried").isGreaterThan(100);
    }
  }

  @Test
  void survivesMishapAfterMishapAlsoWhileRecovering() throws IOException {
    for (int seed = 0; seed < 40 * SEEDS; seed++) {
      suffer(new Run(seed, "many mishaps"), seed, 40);
    }
  }

  /** Large frames lengthen their files, and so tear over zeros and the end of the file. */
  @Test
  void survivesThemWithRealSectorsAndLargeFrames() throws IOException {
    var limits = new Segments.Limits(256 << 10, 1);
    for (int seed = 0; seed < 3 * SEEDS; seed++) {
      suffer(new Run(seed, "large frames", new MemoryDisk("journal"), limits), seed, 15);
    }
  }

  private static void suffer(Run run, int seed, int rounds) throws IOException {
    Mishap[] mishaps = Mishap.values();
    var chance = new SplittableRandom(seed);
    for (int round = 0; round < rounds; round++) {
      Mishap mishap = mishaps[chance.nextInt(mishaps.length)];
      mishap.strikeAChange(run.disk, chance.nextInt(60), chance);
      run.work(20);
      if (chance.nextBoolean()) {
        run.disk.cutPower(chance);
      }
    }
    run.restartAndCheck();
  }

  @Test
  void aFullDiskLosesNothingAndServesAgainOnceThereIsRoom() throws IOException {
    for (int capacity = 0; capacity < 4000; capacity += 37) {
      var run = new Run(capacity, "a full disk");
      run.disk.setCapacity(capacity);
      assertThat(run.work(200)).as("finished").isFalse();

      run.disk.setCapacity(Long.MAX_VALUE);
      assertThat(run.work(10)).as("finished").isTrue();
      run.restartAndCheck();
    }
  }

  private record Contents(Map<String, TreeMap<Long, String>> events, Map<String, Long> highest) {
    static Contents empty() {
      var contents = new Contents(new TreeMap<>(), new TreeMap<>());
      for (String id : IDS) {
        contents.events.put(id, new TreeMap<>());
        contents.highest.put(id, 0L);
      }
      return contents;
    }

    static Contents of(Journal journal) throws IOException {
      var contents = empty();
      for (String id : IDS) {
        contents.events.get(id).putAll(Fixtures.events(journal, id));
        contents.highest.put(id, journal.highestSequenceNr(id));
      }
      return contents;
    }

    Contents copy() {
      var copy = empty();
      events.forEach((id, stored) -> copy.events.get(id).putAll(stored));
      copy.highest.putAll(highest);
      return copy;
    }
  }

  private static final class Run {
    final MemoryDisk disk;
    private final Segments.Limits limits;
    private final SplittableRandom random;
    private final String description;
    private Contents certain = Contents.empty();
    private Contents attempted = certain;

    Run(long seed, String mishap) {
      this(seed, mishap, Fixtures.tinyDisk(), Fixtures.TINY);
    }

    Run(long seed, String mishap, MemoryDisk disk, Segments.Limits limits) {
      this.disk = disk;
      this.limits = limits;
      this.random = new SplittableRandom(seed);
      this.description = "seed " + seed + ", " + mishap;
    }

    void restartAndCheck() throws IOException {
      disk.setFaults(Faults.NONE);
      restart().close();
    }

    private Journal restart() throws IOException {
      disk.killProcess();
      var journal = Journal.open(disk.mount(), limits, random::nextLong);
      var found = Contents.of(journal);
      if (!found.equals(attempted)) {
        assertThat(found).as(description).isEqualTo(certain);
      }
      certain = found;
      attempted = found;
      return journal;
    }

    /** Starts a process, which commits that often unless an I/O error ends it. */
    boolean work(int commits) {
      try (var journal = restart()) {
        for (int i = 0; i < commits; i++) {
          attempted = certain.copy();
          for (int changes = random.nextInt(4); changes > 0; changes--) {
            change(journal);
          }
          journal.commit();
          certain = attempted;
        }
        return true;
      } catch (StorageException e) {
        throw new AssertionError(description, e);
      } catch (IOException injected) {
        return false;
      }
    }

    private void change(Journal journal) throws IOException {
      int draw = random.nextInt(20);
      String id = IDS.get(draw < 5 ? 0 : draw < 8 ? 1 : 2);
      long highest = attempted.highest.get(id);
      if (!id.equals("idle") && random.nextInt(4) == 0) {
        long to = highest + 1 - random.nextInt(4);
        journal.delete(id, to);
        attempted.events.get(id).headMap(to, true).clear();
        return;
      }
      List<Journal.Event> events = new ArrayList<>();
      for (int count = 1 + random.nextInt(2); count > 0; count--) {
        int size = id.equals("idle") ? 5 : random.nextInt(random.nextInt(10) == 0 ? 2500 : 300);
        if (limits.segmentSize() > Fixtures.TINY.segmentSize() && id.equals("hot")) {
          size *= 100;
        }
        // Often the same bytes as a write that was torn, so that the two could be mistaken.
        String text = (random.nextBoolean() ? "x" : "y").repeat(size / 100 * 100);
        events.add(Fixtures.event(++highest, text));
        attempted.events.get(id).put(highest, text);
      }
      attempted.highest.put(id, highest);
      assertThat(journal.append(id, events)).isEmpty();
    }
  }
}
