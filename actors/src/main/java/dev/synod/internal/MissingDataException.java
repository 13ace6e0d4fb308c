package dev.synod.internal;

/** What was recovered shows that something durable has gone, though every file is sound. */
public final class MissingDataException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  public MissingDataException(String message) {
    super(message);
  }
}
