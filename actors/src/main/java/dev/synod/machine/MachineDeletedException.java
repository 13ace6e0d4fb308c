package dev.synod.machine;

/**
 * The machine that this reference reached has been deleted. No call through it will succeed again,
 * even if a new machine takes the name.
 */
public final class MachineDeletedException extends NotAppliedException {
  private static final long serialVersionUID = 1;

  public MachineDeletedException(String message) {
    super(message);
  }
}
