package dev.synod.testkit;

import dev.synod.machine.Applied;
import dev.synod.machine.MachineContext;
import dev.synod.machine.StateMachine;
import java.util.regex.Pattern;

/**
 * One release of an application: a machine that keeps a balance, and the way in which it stores its
 * classes. Like Jackson, it ignores a field that it does not know, and reads a missing one as 0.
 */
class Till implements StateMachine<Till.Drawer, Object, Long> {
  static final String OVERFLOW = "overflow the stack";
  static final String HOARD = "ask for too large an array";

  interface Stored {}

  static final class Drawer implements Stored {
    long balance;
  }

  record Deposit(long amount, long fee) implements Stored {
    Deposit(long amount) {
      this(amount, 0);
    }
  }

  /** A class that this release does not have. */
  record Voucher() implements Stored {}

  @Override
  public Drawer emptyState() {
    return new Drawer();
  }

  @Override
  public Applied<Drawer, Long> apply(
      Drawer drawer, Object command, MachineContext<Object> context) {
    if (command instanceof Deposit deposit) {
      drawer.balance += worth(deposit, context.version());
    } else if (command.equals(OVERFLOW) || command.equals(HOARD)) {
      drawer.balance += 1_000_000;
      throw command.equals(HOARD) ? new OutOfMemoryError("too large") : new StackOverflowError();
    }
    return Applied.of(drawer, drawer.balance);
  }

  @Override
  public Long query(Drawer drawer, Object query) {
    return drawer.balance;
  }

  long worth(Deposit deposit, int version) {
    return deposit.amount();
  }

  String write(Stored value) {
    if (value instanceof Drawer drawer) {
      return "Drawer balance=" + drawer.balance;
    }
    return value instanceof Deposit deposit ? "Deposit amount=" + deposit.amount() : "Voucher";
  }

  Stored read(String text) {
    if (text.startsWith("Deposit")) {
      return new Deposit(field(text, "amount"));
    }
    if (!text.startsWith("Drawer")) {
      throw new IllegalArgumentException("there is no class " + text);
    }
    var drawer = new Drawer();
    drawer.balance = field(text, "balance");
    return drawer;
  }

  static long field(String text, String name) {
    var found = Pattern.compile(" " + name + "=(-?\\d+)").matcher(text);
    return found.find() ? Long.parseLong(found.group(1)) : 0;
  }

  static class WithVouchers extends Till {
    @Override
    Stored read(String text) {
      return text.equals("Voucher") ? new Voucher() : super.read(text);
    }
  }
}
