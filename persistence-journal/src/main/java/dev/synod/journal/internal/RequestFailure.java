package dev.synod.journal.internal;

/** Carries a failure that concerns one request, and leaves the storage fit for use. */
public final class RequestFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public RequestFailure(Exception cause) {
    super(cause);
  }
}
