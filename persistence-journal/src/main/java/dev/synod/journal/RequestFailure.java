package dev.synod.journal;

/** Carries a failure that concerns one request, and leaves the storage fit for use. */
final class RequestFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  RequestFailure(Exception cause) {
    super(cause);
  }
}
