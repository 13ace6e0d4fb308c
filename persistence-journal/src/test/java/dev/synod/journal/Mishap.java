package dev.synod.journal;

import dev.synod.journal.internal.disk.Faults;
import dev.synod.journal.internal.disk.Faults.Outcome;
import dev.synod.journal.internal.disk.MemoryDisk;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** What can befall one operation on a disk. */
public enum Mishap {
  POWER_CUT,
  KILL,
  ERROR,
  ERROR_YET_LANDED,
  ERROR_AND_FORGOTTEN;

  /** Strikes the operation that has that many before it. The result is negative once it has. */
  public AtomicInteger strike(MemoryDisk disk, int operationsBefore, SplittableRandom random) {
    return strike(disk, operation -> true, operationsBefore, random);
  }

  /** Like {@link #strike}, but passes over the reads, which far outnumber the rest. */
  public void strikeAChange(MemoryDisk disk, int changesBefore, SplittableRandom random) {
    strike(disk, operation -> operation != Faults.Operation.READ, changesBefore, random);
  }

  private AtomicInteger strike(
      MemoryDisk disk,
      Predicate<Faults.Operation> counts,
      int operationsBefore,
      SplittableRandom random) {
    var countdown = new AtomicInteger(operationsBefore);
    disk.setFaults(
        (operation, file) -> {
          if (!counts.test(operation) || countdown.getAndDecrement() != 0) {
            return Outcome.SUCCEED;
          }
          disk.setFaults(Faults.NONE);
          return happen(disk, random);
        });
    return countdown;
  }

  private Outcome happen(MemoryDisk disk, SplittableRandom random) {
    return switch (this) {
      case POWER_CUT -> {
        disk.cutPower(random);
        yield Outcome.FAIL;
      }
      case KILL -> {
        disk.killProcess();
        yield Outcome.FAIL;
      }
      case ERROR -> Outcome.FAIL;
      case ERROR_YET_LANDED -> Outcome.FAIL_YET_LAND;
      case ERROR_AND_FORGOTTEN -> Outcome.FAIL_AND_FORGET;
    };
  }
}
