package dev.synod.testkit.internal.runtime;

import dev.synod.journal.internal.disk.MemoryDisk;
import java.util.Locale;

/** What can happen to bytes that were synced. */
public enum Damage {
  FLIPPED_BIT,
  ZEROED_SECTOR,
  GARBAGE,
  CUT_SHORT,
  DELETED;

  private static final int SECTOR = 512;

  /** Strikes somewhere in that part of a file, which must not be empty. */
  void strike(MemoryDisk disk, String file, int from, int to, Chance chance) {
    int at = chance.nextInt(from, to);
    switch (this) {
      case FLIPPED_BIT -> disk.flipBit(file, 8L * at + chance.nextInt(8));
      case ZEROED_SECTOR -> {
        int start = Math.max(from, at - at % SECTOR);
        disk.overwrite(file, start, new byte[Math.min(SECTOR, to - start)]);
      }
      case GARBAGE -> {
        byte[] garbage = new byte[1 + chance.nextInt(to - at)];
        for (int index = 0; index < garbage.length; index++) {
          garbage[index] = (byte) chance.nextLong();
        }
        disk.overwrite(file, at, garbage);
      }
      case CUT_SHORT -> disk.truncate(file, chance.happens(0.3) ? from : at);
      case DELETED -> disk.lose(file);
    }
  }

  String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
